#pragma once

#include "job/job.hpp"
#include "platform/platform.hpp"

namespace epc::sim {

/// The embedded platform, with the agent file's endpoints, and its operations and event handlers as real plugin runs.
class LocalPlatform {
public:
    using Log = decltype(Watcher::log);

    /// `options` has the folder, the address and the faults. `log` is called from several threads. Throws Error.
    /// `tokenName` names the platform's token as a secret, for the calls that its tasks and handlers make to it.
    LocalPlatform(const host::Library& library, const AgentFile& agent, platform::Options options, bool runsTasks,
                  Log log, const std::string& tokenName = "");

    const LocalBase& base() const { return base_; }

private:
    platform::Endpoint endpointOf(const CatalogueEntry& entry) const;
    platform::JobResult runOperation(const platform::Job& job) const;
    platform::JobResult publish(const EventHandlerEntry& handler, const std::string& file,
                                const std::string& operationId, const std::stop_token& stop) const;
    platform::JobResult run(const std::string& name, JobOptions& options, Watcher watcher) const;
    std::string statePath(const std::string& name, std::string_view extension) const;

    const host::Library& library_;
    const AgentFile& agent_;
    const std::string directory_;
    const Log log_;
    LocalBase base_;
    std::optional<platform::Platform> platform_;
};

}  // namespace epc::sim
