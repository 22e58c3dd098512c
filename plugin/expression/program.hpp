// A compiled expression: a tree whose nodes each point to the function that evaluates them.
#pragma once

#include <span>
#include <variant>

#include "expression/comparator.hpp"
#include "expression/context.hpp"
#include "expression/json_path.hpp"
#include "expression/regex.hpp"

namespace epc::expression {

/// The language of a text that is compiled in its turn.
enum class Dialect { plain, like, jsonPath, headerPath, xpath };
using Pattern = std::variant<Regex, JsonPath, XPath>;

struct Node;
using Evaluator = Value(const Node&, Context&);

struct Node {
    Evaluator* evaluator = nullptr;
    std::vector<Node> operands;
    /// Its part of the source, for a node that a message can name.
    std::string_view spelling;
    /// A constant's text, or the signs between the operands of arithmetic.
    std::string text;
    /// Of a constant.
    Type type = Type::null;
    Dialect dialect = Dialect::plain;
    std::variant<std::monostate, const Comparator*, std::unique_ptr<templates::Placeholder>, Pattern> detail;

    Value operator()(Context& context) const { return evaluator(*this, context); }
};

struct Program {
    std::string source;
    Node root;
    std::vector<templates::Placeholder> placeholders;
    bool readsBody = false;
};

/// Throws SyntaxError.
std::shared_ptr<const Program> compile(std::string_view source);

/// What the source calls by name: a function, an input or a type.
struct Builtin {
    std::string_view name;
    Evaluator* evaluator;
    size_t fewestArguments = 0;
    size_t mostArguments = 0;
};
std::span<const Builtin> functions();
std::span<const Builtin> systemInputs();
std::span<const Builtin> castTypes();

namespace evaluators {
// operators.cpp
Evaluator constant, all, any, negation, isNull, comparison, in, like, arithmetic;
// functions.cpp
Evaluator placeholder, payload, payloadJson, headers, jsonPath, xpath;
// cast.cpp
Evaluator dateAdd;
// splice.cpp: a string literal with placeholders, whose operands are constants and placeholders in turn
Evaluator splice;
}  // namespace evaluators

/// Throws SyntaxError, with an offset in `text`.
Pattern compilePattern(Dialect dialect, std::string_view text, Budget& budget);
/// The pattern that a node stands for: compiled beforehand if it is a constant, else now. Nothing for NULL.
std::optional<Pattern> patternOf(const Node& node, Context& context);
/// A splice's text with a harmless value for each placeholder, so that its syntax can be checked.
std::string spliceSample(const Node& node);

}  // namespace epc::expression
