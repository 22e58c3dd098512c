#pragma once

#include <forward_list>
#include <optional>

#include "expression/budget.hpp"
#include "expression/expression.hpp"
#include "expression/xpath.hpp"

namespace epc::expression {

/// A `structure` is a JSON array or object; `several` is what a path gives if it has more than one match.
enum class Type : uint8_t { null, boolean, number, text, instant, structure, several };

/// A view of something in the expression, the inputs or the Context.
struct Value {
    Type type = Type::null;
    /// The characters of a text, ISO 8601 for an instant, and JSON for the others.
    std::string_view text = "null";
    /// Of a structure.
    const json::Value* json = nullptr;

    static Value of(bool truth) { return {Type::boolean, truth ? "true" : "false"}; }
    bool isNull() const { return type == Type::null; }
    bool isTrue() const { return text == "true"; }
};

/// The state of one evaluation, and the conversions between its values.
class Context {
public:
    explicit Context(Inputs& inputs) : inputs(inputs) {}

    /// A value whose text lives as long as the Context.
    Value keep(Type type, std::string text);
    Value fromJson(const json::Value& value);

    /// These take any value but NULL, and throw Error if it doesn't convert.
    std::string_view textOf(const Value& value);
    std::string_view numberOf(const Value& value);
    const json::Value& jsonOf(const Value& value);

    /// Masked and cut short, for a message.
    std::string show(const Value& value);
    /// Throws Error: the value, then the complaint.
    [[noreturn]] void fail(const Value& value, std::string_view complaint);

    struct Reading {
        std::string_view spelling;
        Value value;
    };
    /// Notes a value that comes from outside the expression, and returns it.
    Value noted(std::string_view spelling, const Value& value);

    Inputs& inputs;
    Budget budget;
    /// Set only when a message needs them.
    std::vector<Reading>* readings = nullptr;
    /// Parsed by the first xpath() that reads the body.
    std::optional<XmlDocument> payloadXml;
    /// Reused by each json_path().
    std::vector<const json::Value*> matches;

private:
    std::forward_list<std::string> texts_;
    std::forward_list<json::Document> documents_;
};

}  // namespace epc::expression
