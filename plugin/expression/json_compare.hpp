#pragma once

#include <compare>

#include "expression/budget.hpp"
#include "support/json.hpp"

namespace epc::expression {

/// As RFC 9535 has it: numbers and strings have an order; other values are equal or `unordered`.
std::partial_ordering compareJson(const json::Value& left, const json::Value& right, Budget& budget);

size_t countCharacters(std::string_view utf8);

}  // namespace epc::expression
