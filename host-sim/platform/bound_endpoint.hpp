#pragma once

#include "platform/task_store.hpp"

namespace epc::sim::platform {

/// Answers a request to an endpoint that runs an operation. Throws Refusal.
Response serveBoundEndpoint(TaskStore& tasks, const Options& options, const Endpoint& endpoint, const Request& request,
                            const EndpointTarget& target);

}  // namespace epc::sim::platform
