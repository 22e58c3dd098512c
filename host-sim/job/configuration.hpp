// The messages that the simulator sends to the plugin.
#pragma once

#include "agent/agent_file.hpp"
#include "endpoint_connector.hpp"
#include "job/following.hpp"
#include "job/row_source.hpp"

namespace epc::sim {

/// What a job is made of, once its files have been read. Throws Error.
struct JobSetup {
    JobSetup(const host::Library& library, const AgentFile& agent, const JobOptions& options);

    std::unique_ptr<RowSource> openRows() const;
    /// Makes the message for epc_configure, and the rejects' "Format".
    void describeInput(const RowSource* rows);
    /// Throws Error, in the user's terms.
    void configure(host::Connector& connector) const;
    /// The members of epc_start's message that every run of the job has.
    json::Object startOptions() const;
    /// What the plugin refused, with the file or flag that it came from.
    std::string explain(const host::CallFailed& failure) const;
    bool readsNewData() const;

    const host::Library& library;
    const AgentFile& agent;
    const JobOptions& options;
    json::Document step;
    std::string rejectFormat;
    /// With --follow, what openRows() opens.
    FollowedFile followed;

private:
    json::Object endpoint();

    std::string endpointName_;
    std::string configuration_;
};

}  // namespace epc::sim
