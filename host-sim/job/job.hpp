#pragma once

#include "agent/agent_file.hpp"
#include "endpoint_connector.hpp"
#include "job/job_options.hpp"
#include "job/summary.hpp"

namespace epc::sim {

/// Runs a step. It throws only for what is refused before anything is sent: Error, or std::system_error for a file.
Summary runJob(const host::Library& library, const AgentFile& agent, JobOptions options, const Watcher& watcher);

/// Throws as runJob() would for the step, its endpoint, its schema and its parameters.
void validateJob(const host::Library& library, const AgentFile& agent, const JobOptions& options);

/// Throws Error if a file that the job writes is one that it reads, or is written twice.
void checkFilesAreDistinct(const AgentFile& agent, const JobOptions& options);

}  // namespace epc::sim
