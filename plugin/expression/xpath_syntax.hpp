// As much of an XPath's structure as its cost depends on.
#pragma once

#include <string>
#include <vector>

#include "expression/cursor.hpp"

namespace pugi {
class xml_node;
}

namespace epc::expression::xpath {

constexpr bool isNameCharacter(char c) {
    return isWordCharacter(c) || c == '-' || c == '.';
}

/// The part after the prefix.
constexpr std::string_view localName(std::string_view name) {
    return name.substr(name.find(':') + 1);
}

struct Term;

struct Step {
    enum class Axis { self, child, attribute, parent, descendant, ancestor, sibling, anywhere };

    Axis axis = Axis::self;
    /// The local name; empty for a wildcard or a type of node.
    std::string name;
    std::vector<Term> predicates;
};

/// A starting point, and the steps from there.
struct Term {
    enum class Kind { context, root, literal, call, merge, operation };

    Kind kind = Kind::context;
    /// A literal's text, or a function's name.
    std::string text;
    std::vector<Term> operands;
    std::vector<Step> steps;
};

struct Parsed {
    Term term;
    /// The source, changed so that a name without a prefix matches in any namespace.
    std::string rewritten;
};

/// Takes a path that pugixml has accepted. Throws SyntaxError past the nesting limit.
Parsed parse(std::string_view source);

/// The most work that the path can take on this document, in nodes visited.
double worstCost(const Term& term, pugi::xml_node document);

}  // namespace epc::expression::xpath
