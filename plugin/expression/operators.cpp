#include "expression/arithmetic.hpp"
#include "expression/json_compare.hpp"
#include "expression/numeral.hpp"
#include "expression/program.hpp"
#include "support/instant.hpp"

namespace epc::expression {
namespace {

constexpr auto unordered = std::partial_ordering::unordered;

/// True, false or NULL.
Value truthOf(const Node& node, Context& context) {
    const Value value = node(context);
    if (!value.isNull() && value.type != Type::boolean) {
        context.fail(value, "isn't true or false");
    }
    return value;
}

/// AND and OR: the first operand that is `decisive` settles it, and otherwise a NULL leaves it open.
Value connect(const Node& node, Context& context, bool decisive) {
    Value result = Value::of(!decisive);
    for (const Node& operand : node.operands) {
        const Value truth = truthOf(operand, context);
        if (truth.isNull()) {
            result = {};
        } else if (truth.isTrue() == decisive) {
            return truth;
        }
    }
    return result;
}

/// Text is read as the other value's type, and differs from it if it can't be. Nothing if the types don't go together.
std::optional<std::partial_ordering> order(const Value& left, const Value& right, Context& context) {
    const std::string_view ours = context.textOf(left);
    const std::string_view theirs = context.textOf(right);
    if (left.type != right.type && left.type != Type::text && right.type != Type::text) {
        return std::nullopt;
    }
    switch (left.type == Type::text ? right.type : left.type) {
        case Type::number: {
            if (left.type == right.type) {
                return compareNumbers(ours, theirs);
            }
            const auto a = numberIn(ours);
            const auto b = numberIn(theirs);
            return a && b ? compareNumbers(*a, *b) : unordered;
        }
        case Type::instant: {
            const auto a = parseIso(trim(ours));
            const auto b = parseIso(trim(theirs));
            return a && b ? *a <=> *b : unordered;
        }
        case Type::boolean:
            return equalsIgnoringCase(trim(ours), trim(theirs)) ? std::partial_ordering::equivalent : unordered;
        case Type::structure: {
            const std::string_view text = trim(left.type == Type::text ? ours : theirs);
            if (!text.starts_with('{') && !text.starts_with('[')) {
                return std::nullopt;
            }
            return compareJson(context.jsonOf(left), context.jsonOf(right), context.budget);
        }
        default:
            return ours <=> theirs;
    }
}

Value compare(const Value& left, const Comparator& comparator, const Value& right, Context& context) {
    if (left.isNull() || right.isNull()) {
        return {};
    }
    const auto outcome = order(left, right, context);
    if (!outcome || (*outcome == unordered && comparator.needsOrder())) {
        context.fail(left, concat("can't be compared with ", context.show(right)));
    }
    return Value::of(comparator.holds(*outcome));
}

}  // namespace

Value evaluators::constant(const Node& node, Context& /*context*/) {
    return {node.type, node.text};
}

Value evaluators::all(const Node& node, Context& context) {
    return connect(node, context, false);
}

Value evaluators::any(const Node& node, Context& context) {
    return connect(node, context, true);
}

Value evaluators::negation(const Node& node, Context& context) {
    const Value truth = truthOf(node.operands.front(), context);
    return truth.isNull() ? truth : Value::of(!truth.isTrue());
}

Value evaluators::isNull(const Node& node, Context& context) {
    return Value::of(node.operands.front()(context).isNull());
}

Value evaluators::comparison(const Node& node, Context& context) {
    const Value left = node.operands[0](context);
    return compare(left, *std::get<const Comparator*>(node.detail), node.operands[1](context), context);
}

Value evaluators::in(const Node& node, Context& context) {
    const Value sought = node.operands.front()(context);
    Value result = Value::of(false);
    for (const Node& candidate : std::span(node.operands).subspan(1)) {
        const Value same = compare(sought, equality, candidate(context), context);
        if (same.isTrue()) {
            return same;
        }
        result = same.isNull() ? same : result;
    }
    return result;
}

Value evaluators::like(const Node& node, Context& context) {
    const Value value = node.operands[0](context);
    const auto pattern = patternOf(node.operands[1], context);
    if (value.isNull() || !pattern) {
        return {};
    }
    return Value::of(std::get<Regex>(*pattern).matches(context.textOf(value), Regex::Extent::whole, context.budget));
}

Value evaluators::arithmetic(const Node& node, Context& context) {
    Value result = node.operands.front()(context);
    for (size_t i = 1; i < node.operands.size(); ++i) {
        const Value next = node.operands[i](context);
        if (result.isNull() || next.isNull()) {
            return {};
        }
        const std::string_view left = context.numberOf(result);
        result = context.keep(Type::number, calculate(left, node.text[i - 1], context.numberOf(next), context.budget));
    }
    return result;
}

}  // namespace epc::expression
