#include "support/error_count.hpp"

#include "support/text.hpp"

namespace epc {

std::optional<std::string> ErrorCount::note(const std::string& kind, int status, int64_t acceptanceNumber) {
    constexpr uint64_t mostDeniedInARow = 10;
    if (kind != "input") {
        deniedInARow_ = status == 401 || status == 403 ? deniedInARow_ + 1 : 0;
    }
    if (const uint64_t errors = ++errors_[kind]; reaches(errors, acceptanceNumber)) {
        return errors > 1 ? concat("; that is ", errors, ' ', kind, " errors, the AcceptanceNumber") : "";
    }
    if (deniedInARow_ == mostDeniedInARow) {
        return concat("; that is ", mostDeniedInARow, " answers of 401 or 403 in a row");
    }
    return std::nullopt;
}

}  // namespace epc
