#pragma once

#include <string>
#include <string_view>

#include "expression/budget.hpp"

namespace epc::expression {

/// Applies + - * / or % to the texts of two JSON numbers. The result has no exponent, and is exact but for a quotient
/// that never ends, which gets 38 digits. Throws Error for a division by zero, and past 1000 digits.
std::string calculate(std::string_view left, char operation, std::string_view right, Budget& budget);

/// The same number with no exponent.
inline std::string withoutExponent(std::string_view number, Budget& budget) {
    return calculate(number, '+', "0", budget);
}

}  // namespace epc::expression
