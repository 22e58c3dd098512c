#pragma once

#include <functional>

#include "endpoint_connector.hpp"

namespace epc::sim {

/// Scans a directory for the connector, as an agent does. With none, it scans the one beside the simulator. A library
/// that can't be used is reported to `skipped`. Throws Error if none is left.
std::unique_ptr<host::Library> findConnector(const std::string& directory,
                                             const std::function<void(const std::string&)>& skipped);

}  // namespace epc::sim
