#pragma once

#include <optional>
#include <vector>

#include "http/url.hpp"
#include "io/waiting.hpp"

namespace epc::flow {

/// Holds requests back for the step's RateLimit and for a server's Retry-After.
class Throttle {
public:
    Throttle(io::Loop& loop, std::optional<double> perSecond)
        : loop_(loop), interval_(perSecond ? 1 / *perSecond : 0) {}

    /// Whether a request can go without asking.
    bool isIdle() const { return interval_ == 0 && pauses_.empty(); }
    /// Waits for the request's turn, or until `stop` is set.
    io::Task<> admit(io::Fiber& fiber, const http::Origin& origin, const bool& stop);
    void pause(const http::Origin& origin, double seconds);

private:
    double pauseLeft(const http::Origin& origin);

    io::Loop& loop_;
    double interval_;
    double nextTurn_ = 0;
    io::WaitList queue_;
    std::vector<std::pair<http::Origin, double>> pauses_;
};

}  // namespace epc::flow
