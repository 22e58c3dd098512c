// The parsed form of a JSONPath, in the terms of RFC 9535.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "expression/comparator.hpp"
#include "expression/cursor.hpp"
#include "expression/json_path.hpp"
#include "expression/regex.hpp"

namespace epc::expression::jsonpath {

/// '-' and '@' go beyond the RFC.
constexpr bool isNameCharacter(char c) {
    return isWordCharacter(c) || c == '-' || c == '@';
}

struct Term;

struct Wildcard {};
struct Slice {
    std::optional<int64_t> start;
    std::optional<int64_t> end;
    int64_t step = 1;
};
using Filter = std::unique_ptr<Term>;
/// A member's name, an index, or one of the others.
using Selector = std::variant<std::string, int64_t, Wildcard, Slice, Filter>;

struct Segment {
    bool descends = false;
    std::vector<Selector> selectors;
};

struct Query {
    /// Starts at '@', not at '$'.
    bool relative = false;
    /// Made of single names and indexes, so it has one match at most.
    bool singular = true;
    std::vector<Segment> segments;
};

/// A part of a filter.
struct Term {
    enum class Kind { literal, query, length, count, value, match, search, comparison, negation, all, any };

    Kind kind = Kind::literal;
    std::vector<Term> operands;
    std::unique_ptr<json::Document> literal;
    Query query;
    const Comparator* comparator = nullptr;
    /// Of match() and search(), if the pattern is a literal.
    std::optional<Regex> regex;
};

struct Condition {
    Term term;
    std::vector<std::string> rootNames;
};

/// Both throw SyntaxError.
Query parseQuery(std::string_view source, JsonPath::Names names, Budget& budget);
Condition parseCondition(std::string_view source);

}  // namespace epc::expression::jsonpath
