#pragma once

#include "platform/http.hpp"
#include "platform/record_store.hpp"

namespace epc::sim::platform {

/// Answers a request to an endpoint that stores records. Throws Refusal.
Response serveStoringEndpoint(RecordStore& records, const Request& request, const EndpointTarget& target);

}  // namespace epc::sim::platform
