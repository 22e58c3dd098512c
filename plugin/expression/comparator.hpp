#pragma once

#include <compare>
#include <string_view>

namespace epc::expression {

/// A comparison operator, as the outcomes for which it holds.
struct Comparator {
    std::string_view spelling;
    bool less = false;
    bool equal = false;
    bool greater = false;

    /// Values that differ but have no order are `unordered`: only != holds for them.
    bool holds(std::partial_ordering order) const {
        return std::is_eq(order) ? equal : std::is_lt(order) ? less : std::is_gt(order) ? greater : less && greater;
    }
    bool needsOrder() const { return less != greater; }
};

inline constexpr Comparator equality{"==", false, true, false};
inline constexpr Comparator inequality{"!=", true, false, true};

/// Those that JSONPath and expressions share. None comes after one that it starts with.
inline constexpr Comparator comparators[] = {equality,
                                             inequality,
                                             {"<=", true, true, false},
                                             {">=", false, true, true},
                                             {"<", true, false, false},
                                             {">", false, false, true}};

}  // namespace epc::expression
