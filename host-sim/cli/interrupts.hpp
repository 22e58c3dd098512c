#pragma once

#include <stop_token>

namespace epc::sim {

/// Takes over SIGINT and SIGTERM for the whole process. Call it before any thread starts. Until stopGracefully(), and
/// the second time, a signal ends the process at once.
std::stop_token watchInterrupts();

/// From now on, the first signal only requests a stop.
void stopGracefully();

}  // namespace epc::sim
