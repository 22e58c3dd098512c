#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <stop_token>

namespace epc::sim::platform {

/// Lets threads wait for something in the database. A change by this process wakes those who wait on its topic; one
/// by another process is found by polling.
class Changes {
public:
    static constexpr std::chrono::milliseconds pollInterval{200};

    void announce(int64_t topic);
    /// Returns false if told to stop.
    bool waitUntil(int64_t topic, const std::stop_token& stop, const std::function<bool()>& condition);

private:
    class Waiter;

    std::mutex mutex_;
    std::multimap<int64_t, Waiter*> waiters_;
};

}  // namespace epc::sim::platform
