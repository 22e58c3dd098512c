#pragma once

#include <algorithm>
#include <cstdint>

#include "support/error.hpp"
#include "support/text.hpp"

namespace epc::expression {

/// Keeps the time and memory of one evaluation linear in its input. A step is about the work of copying a few bytes.
class Budget {
public:
    /// Raises the limit to suit an input of that size. The largest input counts.
    void cover(size_t bytes) { limit_ = std::max(limit_, baseSteps + stepsPerByte * bytes); }

    void spend(uint64_t steps) {
        spent_ += steps;
        if (spent_ > limit_) [[unlikely]] {
            refuse();
        }
    }

private:
    static constexpr uint64_t baseSteps = 20'000'000;
    static constexpr uint64_t stepsPerByte = 32;

    [[noreturn]] void refuse() const {
        throw Error(concat("the evaluation takes more than the work limit of ", limit_, " steps"));
    }

    uint64_t limit_ = baseSteps;
    uint64_t spent_ = 0;
};

}  // namespace epc::expression
