#pragma once

#include <algorithm>
#include <cmath>

#include "flow/events/outbox.hpp"

namespace epc::flow {

/// Decides when a resumable load writes a checkpoint, and how many calls each one reserves. A crash leaves the reserved
/// calls unknown, so they are as few as keeps the time spent on saving near a tenth.
class Reservations {
public:
    Reservations(const Outbox& outbox, size_t concurrency)
        : outbox_(outbox), fewest_(concurrency), size_(concurrency) {}

    size_t size() const { return size_; }
    void noteStart() { ++started_; }
    /// Something has changed that a crash shouldn't lose. A job is `urgent`: without it, its row would be unknown.
    void noteChange(bool urgent) { wait_ = std::min(wait_, urgent ? 0 : usualWait); }

    /// Seconds until the changes are due to be saved.
    double untilDue(double now) const {
        return outbox_.savedAt() + std::max(wait_, share * outbox_.saveSeconds()) - now;
    }

    /// A checkpoint is being written.
    void renew(double now) {
        const double rate = static_cast<double>(started_) / std::max(now - outbox_.savedAt(), 1e-6);
        const double wanted = std::min(rate * share * outbox_.saveSeconds(), 4 * static_cast<double>(size_));
        size_ = std::clamp(static_cast<size_t>(wanted), fewest_, most);
        started_ = 0;
        wait_ = HUGE_VAL;
    }

private:
    static constexpr double share = 10;
    static constexpr double usualWait = 0.25;
    static constexpr size_t most = 16384;

    const Outbox& outbox_;
    size_t fewest_;
    size_t size_;
    size_t started_ = 0;
    double wait_ = HUGE_VAL;
};

}  // namespace epc::flow
