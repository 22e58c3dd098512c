// XML posted to /xmlRpcOverHttp/<service>.
#pragma once

#include "platform/task_store.hpp"

namespace epc::sim::platform {

bool isForTaskServices(const Request& request);

/// Throws Refusal.
Response serveTaskService(TaskStore& tasks, const std::vector<Operation>& operations, const Request& request);

Response xmlFault(const Refusal& refusal);

}  // namespace epc::sim::platform
