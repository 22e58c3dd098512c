#pragma once

#include <string>

namespace epc::exports {

/// What epc_describe returns.
std::string description();

}  // namespace epc::exports
