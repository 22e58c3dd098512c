#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace epc {

/// Counts errors by kind, and says when one is too many.
class ErrorCount {
public:
    static bool reaches(uint64_t errors, int64_t acceptanceNumber) {
        return acceptanceNumber > 0 && errors >= static_cast<uint64_t>(acceptanceNumber);
    }

    void noteSuccess() { deniedInARow_ = 0; }
    /// `status` is 0 if no answer came. If the run must stop, returns what to add to the error's message.
    std::optional<std::string> note(const std::string& kind, int status, int64_t acceptanceNumber);

private:
    std::map<std::string, uint64_t> errors_;
    uint64_t deniedInARow_ = 0;
};

}  // namespace epc
