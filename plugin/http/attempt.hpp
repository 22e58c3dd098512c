#pragma once

#include "http/message.hpp"
#include "io/loop.hpp"
#include "support/text.hpp"

namespace epc::http {

/// One try at an exchange, with its deadline.
class Attempt {
public:
    Attempt(io::Fiber& fiber, double timeout, double spent)
        : fiber(fiber), timeout(timeout), deadline_(fiber, timeout - spent, io::Clock::working), outside_(fiber.loop) {}

    /// Throws if the attempt must end. `stage` completes "timed out while ...".
    void check(std::string_view stage) const {
        if (fiber.interrupted) {
            throw TransportError(TransportError::Cause::interrupted, concat("cancelled while ", stage));
        }
        if (deadline_.rung()) {
            throw TransportError(TransportError::Cause::timeout,
                                 concat("timed out after ", timeout, " s (Timeout) while ", stage));
        }
    }

    io::Fiber& fiber;
    const double timeout;
    /// Whether any byte of the request has left.
    bool sent = false;

private:
    io::Alarm deadline_;
    io::OutsideWait outside_;
};

}  // namespace epc::http
