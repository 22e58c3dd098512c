#include "platform/changes.hpp"

#include <utility>

namespace epc::sim::platform {

class Changes::Waiter {
public:
    Waiter(Changes& changes, int64_t topic) : changes_(changes) {
        const std::lock_guard lock(changes_.mutex_);
        entry_ = changes_.waiters_.emplace(topic, this);
    }

    ~Waiter() {
        const std::lock_guard lock(changes_.mutex_);
        changes_.waiters_.erase(entry_);
    }

    void wake() {
        changed_ = true;
        woken_.notify_one();
    }

    void sleep(const std::stop_token& stop) {
        std::unique_lock lock(changes_.mutex_);
        woken_.wait_for(lock, stop, pollInterval, [this] { return std::exchange(changed_, false); });
    }

private:
    Changes& changes_;
    std::multimap<int64_t, Waiter*>::iterator entry_;
    std::condition_variable_any woken_;
    bool changed_ = false;
};

void Changes::announce(int64_t topic) {
    const std::lock_guard lock(mutex_);
    for (auto [entry, end] = waiters_.equal_range(topic); entry != end; ++entry) {
        entry->second->wake();
    }
}

bool Changes::waitUntil(int64_t topic, const std::stop_token& stop, const std::function<bool()>& condition) {
    for (Waiter waiter(*this, topic); !stop.stop_requested(); waiter.sleep(stop)) {
        if (condition()) {
            return true;
        }
    }
    return false;
}

}  // namespace epc::sim::platform
