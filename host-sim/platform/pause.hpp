#pragma once

#include <chrono>
#include <condition_variable>
#include <stop_token>

namespace epc::sim::platform {

/// Sleeps, unless told to stop.
inline void pauseFor(std::chrono::duration<double> duration, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
}

}  // namespace epc::sim::platform
