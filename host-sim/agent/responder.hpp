#pragma once

#include <future>
#include <list>

#include "agent/agent_file.hpp"
#include "endpoint_connector.hpp"

namespace epc::sim {

/// Answers a handle's ASK events: secrets at once, and scripts when they have run.
class Responder {
public:
    Responder(const AgentFile& agent, host::Connector& connector) : agent_(agent), connector_(connector) {}
    /// Kills the scripts that still run.
    ~Responder() { stop_.request_stop(); }

    void ask(const host::Event& event);
    /// Passes on the results of scripts that have ended. Call it often while isBusy().
    void deliver();
    bool isBusy() const { return !scripts_.empty(); }

private:
    void startScript(uint64_t id, const json::Value& question);

    const AgentFile& agent_;
    host::Connector& connector_;
    std::stop_source stop_;
    std::list<std::pair<uint64_t, std::future<std::string>>> scripts_;
};

}  // namespace epc::sim
