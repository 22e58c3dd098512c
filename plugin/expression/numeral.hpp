#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace epc::expression {

/// The parts of a JSON number's text.
struct Numeral {
    /// Throws Error if the exponent has more than 18 digits.
    explicit Numeral(std::string_view number);

    bool negative = false;
    std::string_view whole;
    std::string_view fraction;
    int64_t exponent = 0;
};

/// Compares the texts of two JSON numbers exactly, in time linear in their length.
std::strong_ordering compareNumbers(std::string_view left, std::string_view right);

/// The JSON number for text such as " +007.50" or ".5", if the text holds a number.
std::optional<std::string> numberIn(std::string_view text);

}  // namespace epc::expression
