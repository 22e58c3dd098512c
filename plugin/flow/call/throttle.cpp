#include "flow/call/throttle.hpp"

#include <algorithm>

namespace epc::flow {

io::Task<> Throttle::admit(io::Fiber& fiber, const http::Origin& origin, const bool& stop) {
    // Alarms ring up to a millisecond late. Making up for just that much keeps high rates exact, with no bursts.
    constexpr double lateness = 0.002;
    {
        const io::WaitList::Place place(queue_, fiber);
        bool waited = false;
        while (!stop) {
            const double wait = std::max(pauseLeft(origin), nextTurn_ - loop_.now());
            if (!place.isFirst()) {
                co_await fiber.park();
            } else if (wait > 0) {
                co_await io::sleep(fiber, wait, stop);
            } else {
                const bool catchesUp = waited || interval_ < lateness;
                nextTurn_ = std::max(nextTurn_, loop_.now() - (catchesUp ? lateness : 0)) + interval_;
                break;
            }
            waited = true;
        }
    }
    queue_.wakeFirst();
}

void Throttle::pause(const http::Origin& origin, double seconds) {
    if (seconds > pauseLeft(origin)) {
        std::erase_if(pauses_, [&](const auto& pause) { return pause.first == origin; });
        pauses_.emplace_back(origin, loop_.now() + seconds);
    }
}

double Throttle::pauseLeft(const http::Origin& origin) {
    const double now = loop_.now();
    std::erase_if(pauses_, [&](const auto& pause) { return pause.second <= now; });
    const auto found =
        std::find_if(pauses_.begin(), pauses_.end(), [&](const auto& pause) { return pause.first == origin; });
    return found != pauses_.end() ? found->second - now : 0;
}

}  // namespace epc::flow
