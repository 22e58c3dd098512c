#include "expression/context.hpp"

#include "expression/numeral.hpp"

namespace epc::expression {

Value Context::keep(Type type, std::string text) {
    budget.spend(text.size());
    return {type, texts_.emplace_front(std::move(text))};
}

Value Context::fromJson(const json::Value& value) {
    switch (value.type) {
        case json::Type::null:
            return {};
        case json::Type::boolean:
            return {Type::boolean, value.raw};
        case json::Type::number:
            return {Type::number, value.raw};
        case json::Type::string:
            return value.hasEscapes ? keep(Type::text, value.text()) : Value{Type::text, value.escapedText()};
        default:
            return {Type::structure, value.raw, &value};
    }
}

std::string_view Context::textOf(const Value& value) {
    if (value.type == Type::several) {
        fail(value, "can't stand for one value; narrow the path, or test a filter with IS NOT NULL or count()");
    }
    budget.spend(value.text.size());
    return value.text;
}

std::string_view Context::numberOf(const Value& value) {
    const std::string_view text = textOf(value);
    if (value.type == Type::number) {
        return text;
    }
    auto number = numberIn(text);
    if (!number) {
        fail(value, "isn't a number");
    }
    return keep(Type::number, std::move(*number)).text;
}

const json::Value& Context::jsonOf(const Value& value) try {
    if (value.json != nullptr) {
        return *value.json;
    }
    constexpr size_t stepsPerByte = 4;
    budget.spend(stepsPerByte * value.text.size());
    return *documents_.emplace_front(value.text);
} catch (const SyntaxError& error) {
    // The parser's own message may quote half of a secret.
    fail(value, concat("isn't JSON, or is nested too deep, at ", lineAndColumn(value.text, error.offset)));
}

std::string Context::show(const Value& value) {
    if (value.isNull()) {
        return "NULL";
    }
    const std::string shown = excerpt(inputs.mask(value.text));
    const bool quoted = value.type == Type::text || value.type == Type::instant;
    return quoted ? concat('\'', shown, '\'') : concat(value.type == Type::several ? "several matches " : "", shown);
}

void Context::fail(const Value& value, std::string_view complaint) {
    throw Error(concat(show(value), ' ', complaint));
}

Value Context::noted(std::string_view spelling, const Value& value) {
    constexpr size_t mostShown = 12;
    if (readings != nullptr && readings->size() < mostShown &&
        std::none_of(readings->begin(), readings->end(), [&](auto& seen) { return seen.spelling == spelling; })) {
        readings->push_back({spelling, value});
    }
    return value;
}

}  // namespace epc::expression
