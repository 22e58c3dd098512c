#include "io/waiting.hpp"

namespace epc::io {

Task<bool> sleep(Fiber& fiber, double seconds, const bool& stop) {
    const Alarm alarm(fiber, seconds);
    while (!alarm.rung() && !stop) {
        co_await fiber.park();
    }
    co_return !stop;
}

Task<> yield(Fiber& fiber) {
    const Alarm alarm(fiber, 0);
    while (!alarm.rung()) {
        co_await fiber.park();
    }
}

WaitList::Place::Place(WaitList& list, Fiber& fiber)
    : list_(list), entry_(list.fibers_.insert(list.fibers_.end(), &fiber)) {}

Task<> WaitList::wait(Fiber& fiber) {
    const Place place(*this, fiber);
    co_await fiber.park();
}

void WaitList::wakeFirst() {
    if (!fibers_.empty()) {
        fibers_.front()->wake();
    }
}

void WaitList::wakeAll() {
    for (Fiber* fiber : fibers_) {
        fiber->wake();
    }
}

}  // namespace epc::io
