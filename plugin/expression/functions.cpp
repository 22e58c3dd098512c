// The functions, and what reads the inputs.
#include <Poco/UTF8String.h>

#include <cmath>
#include <utility>

#include "expression/json_compare.hpp"
#include "expression/program.hpp"
#include "support/json_writer.hpp"

namespace epc::expression {
namespace {

Value status(const Node& node, Context& context) {
    return context.noted(node.spelling, context.keep(Type::number, concat(context.inputs.status())));
}

Value iteration(const Node& node, Context& context) {
    return context.noted(node.spelling, context.keep(Type::number, concat(context.inputs.iteration())));
}

Value payloadText(Context& context) {
    const std::string_view text = context.inputs.payload();
    context.budget.cover(text.size());
    return {Type::text, text};
}

/// Only inputs raise the work limit: what an expression builds mustn't buy it more work.
const json::Value& admit(const json::Value& input, Context& context) {
    context.budget.cover(input.raw.size());
    return input;
}

Value readJson(std::string_view spelling, const json::Value& input, Context& context) {
    return context.noted(spelling, context.fromJson(admit(input, context)));
}

Value nvl(const Node& node, Context& context) {
    const Value value = node.operands[0](context);
    return value.isNull() ? node.operands[1](context) : value;
}

Value concatenate(const Node& node, Context& context) {
    std::string out;
    for (const Node& operand : node.operands) {
        const Value value = operand(context);
        if (value.isNull()) {
            return {};
        }
        out += context.textOf(value);
    }
    return context.keep(Type::text, std::move(out));
}

Value length(const Node& node, Context& context) {
    const Value value = node.operands.front()(context);
    if (value.isNull()) {
        return {};
    }
    const size_t count = value.json != nullptr ? value.json->size : countCharacters(context.textOf(value));
    return context.keep(Type::number, concat(count));
}

template <std::string& change(std::string&)>
Value changeCase(const Node& node, Context& context) {
    const Value value = node.operands.front()(context);
    if (value.isNull()) {
        return {};
    }
    std::string text(context.textOf(value));
    return context.keep(Type::text, std::move(change(text)));
}

/// The document of a json_path(). The inputs come parsed, and aren't noted, as the call's result says more.
const json::Value& documentOf(const Node& node, Context& context) {
    if (node.evaluator == evaluators::payload || node.evaluator == evaluators::payloadJson) {
        return admit(context.inputs.payloadJson(), context);
    }
    if (node.evaluator == evaluators::headers) {
        return admit(context.inputs.headers(), context);
    }
    const Value value = node(context);
    return value.isNull() || context.textOf(value).empty() ? json::null() : context.jsonOf(value);
}

/// A header is an array of its lines, but a path to it means the lines.
void spreadArrays(std::vector<const json::Value*>& matches) {
    for (const json::Value* match : std::exchange(matches, {})) {
        if (!match->isArray()) {
            matches.push_back(match);
            continue;
        }
        for (const json::Value& line : *match) {
            matches.push_back(&line);
        }
    }
}

Value fromMatches(const std::vector<const json::Value*>& matches, Context& context) {
    if (matches.size() <= 1) {
        return matches.empty() ? Value{} : context.fromJson(*matches.front());
    }
    json::Array array;
    for (const json::Value* match : matches) {
        context.budget.spend(match->raw.size());
        array.raw(match->raw);
    }
    return context.keep(Type::several, array.str());
}

Value fromXml(const XPath& path, const XmlDocument& document, Context& context) {
    auto result = path.evaluate(document, context.budget);
    if (const bool* truth = std::get_if<bool>(&result)) {
        return Value::of(*truth);
    }
    if (const double* number = std::get_if<double>(&result)) {
        return std::isfinite(*number) ? context.keep(Type::number, concat(*number)) : Value{};
    }
    auto& texts = std::get<XPath::Texts>(result);
    if (texts.size() <= 1) {
        return texts.empty() ? Value{} : context.keep(Type::text, std::move(texts.front()));
    }
    json::Array array;
    for (const std::string& text : texts) {
        array.text(text);
    }
    return context.keep(Type::several, array.str());
}

XmlDocument parseXml(const Value& value, Context& context) try {
    return {context.textOf(value), context.budget};
} catch (const SyntaxError& error) {
    context.fail(value,
                 concat("can't be read as XML at ", lineAndColumn(value.text, error.offset), ": ", error.what()));
}

}  // namespace

std::span<const Builtin> functions() {
    static constexpr Builtin table[] = {{"json_path", evaluators::jsonPath, 2, 2},
                                        {"xpath", evaluators::xpath, 2, 2},
                                        {"NVL", nvl, 2, 2},
                                        {"CONCAT", concatenate, 1, SIZE_MAX},
                                        {"LENGTH", length, 1, 1},
                                        {"UPPER", changeCase<Poco::UTF8::toUpperInPlace>, 1, 1},
                                        {"LOWER", changeCase<Poco::UTF8::toLowerInPlace>, 1, 1},
                                        {"DATE_ADD", evaluators::dateAdd, 2, 2}};
    return table;
}

std::span<const Builtin> systemInputs() {
    static constexpr Builtin table[] = {{"SYS.RESPONSE_STATUS", status},
                                        {"SYS.RESPONSE_PAYLOAD", evaluators::payload},
                                        {"SYS.RESPONSE_PAYLOAD_JSON", evaluators::payloadJson},
                                        {"SYS.RESPONSE_HEADERS", evaluators::headers},
                                        {"SYS.RESPONSE_HEADERS_JSON", evaluators::headers},
                                        {"SYS.ITERATION", iteration}};
    return table;
}

Value evaluators::placeholder(const Node& node, Context& context) {
    const auto& which = *std::get<std::unique_ptr<templates::Placeholder>>(node.detail);
    return readJson(which.spelling, context.inputs.scope().resolve(which), context);
}

Value evaluators::payload(const Node& node, Context& context) {
    return context.noted(node.spelling, payloadText(context));
}

Value evaluators::payloadJson(const Node& node, Context& context) {
    return readJson(node.spelling, context.inputs.payloadJson(), context);
}

Value evaluators::headers(const Node& node, Context& context) {
    return readJson(node.spelling, context.inputs.headers(), context);
}

Value evaluators::jsonPath(const Node& node, Context& context) {
    const json::Value& document = documentOf(node.operands[0], context);
    const auto path = patternOf(node.operands[1], context);
    if (!path) {
        return {};
    }
    std::get<JsonPath>(*path).select(document, context.matches, context.budget);
    if (node.operands[1].dialect == Dialect::headerPath) {
        spreadArrays(context.matches);
    }
    return context.noted(node.spelling, fromMatches(context.matches, context));
}

Value evaluators::xpath(const Node& node, Context& context) {
    const bool readsPayload = node.operands[0].evaluator == payload;
    const Value xml = readsPayload ? payloadText(context) : node.operands[0](context);
    const auto path = patternOf(node.operands[1], context);
    if (xml.isNull() || xml.text.empty() || !path) {
        return context.noted(node.spelling, {});
    }
    std::optional<XmlDocument> other;
    std::optional<XmlDocument>& document = readsPayload ? context.payloadXml : other;
    if (!document) {
        document = parseXml(xml, context);
    }
    return context.noted(node.spelling, fromXml(std::get<XPath>(*path), *document, context));
}

}  // namespace epc::expression
