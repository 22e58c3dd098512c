#pragma once

#include <memory>
#include <string_view>

#include "expression/budget.hpp"

namespace re2 {
class RE2;
}

namespace epc::expression {

/// A compiled pattern. Matching never backtracks. Compiling throws Error for a pattern past a limit.
class Regex {
public:
    /// RFC 9485. A pattern that isn't valid matches nothing, as JSONPath requires.
    static Regex fromIRegexp(std::string_view pattern, Budget& budget);
    /// SQL's % and _; a backslash before one of them, or before a backslash, makes it plain.
    static Regex fromLike(std::string_view pattern, Budget& budget);

    enum class Extent { whole, anywhere };
    bool matches(std::string_view text, Extent extent, Budget& budget) const;

private:
    Regex() = default;
    Regex(const std::string& re2Syntax, size_t positions, Budget& budget);

    std::shared_ptr<const re2::RE2> compiled_;
    size_t stepsPerByte_ = 0;
};

}  // namespace epc::expression
