// CAST, and the date arithmetic that builds on it.
#include "expression/arithmetic.hpp"
#include "expression/numeral.hpp"
#include "expression/program.hpp"
#include "support/instant.hpp"

namespace epc::expression {
namespace {

Value toText(const Value& value, Context& context) {
    return {Type::text, context.textOf(value)};
}

// A scalar stays as it is, so that an ID cast this way can stand in a URL without quotes.
Value toJson(const Value& value, Context& context) {
    const std::string_view text = trim(value.text);
    return text.starts_with('{') || text.starts_with('[') ? context.fromJson(context.jsonOf(value)) : value;
}

Value toDecimal(const Value& value, Context& context) {
    return {Type::number, value.type == Type::boolean ? (value.isTrue() ? "1" : "0") : context.numberOf(value)};
}

template <class Integer>
Value toInteger(const Value& value, Context& context) {
    const std::string plain = withoutExponent(toDecimal(value, context).text, context.budget);
    const auto whole = toNumber<Integer>(std::string_view(plain).substr(0, plain.find('.')));
    if (!whole) {
        context.fail(value, concat("doesn't fit in ", 8 * sizeof(Integer), " bits; cast it to Decimal"));
    }
    return context.keep(Type::number, concat(*whole));
}

Value toBoolean(const Value& value, Context& context) {
    const std::string_view text = trim(context.textOf(value));
    if (const auto number = numberIn(text)) {
        return Value::of(std::is_neq(compareNumbers(*number, "0")));
    }
    if (!equalsIgnoringCase(text, "true") && !equalsIgnoringCase(text, "false")) {
        context.fail(value, "isn't true, false or a number");
    }
    return Value::of(equalsIgnoringCase(text, "true"));
}

Instant instantOf(const Value& value, IsoNotation& notation, Context& context) {
    const std::string_view text = trim(context.textOf(value));
    auto instant = parseIso(text, &notation);
    if (!instant) {
        constexpr size_t stepsPerHttpDate = 2000;
        context.budget.spend(stepsPerHttpDate);
        notation = {};
        instant = parseHttpDate(text);
    }
    if (!instant) {
        context.fail(value, "isn't a date such as 2026-10-23 or 2026-10-23T08:00:30Z");
    }
    return *instant;
}

Value toTimestamp(const Value& value, Context& context) {
    IsoNotation notation;
    const Instant instant = instantOf(value, notation, context);
    return context.keep(Type::instant, formatIso(instant, notation.separator != 0 ? notation : IsoNotation{}));
}

Value toDate(const Value& value, Context& context) {
    return {Type::instant, toTimestamp(value, context).text.substr(0, std::string_view("2026-10-23").size())};
}

template <Value convert(const Value&, Context&)>
Value cast(const Node& node, Context& context) {
    const Value value = node.operands.front()(context);
    return value.isNull() ? value : convert(value, context);
}

}  // namespace

std::span<const Builtin> castTypes() {
    static constexpr Builtin table[] = {
        {"String", cast<toText>},           {"JSON_TEXT", cast<toJson>},  {"Integer", cast<toInteger<int32_t>>},
        {"Long", cast<toInteger<int64_t>>}, {"Numeric", cast<toDecimal>}, {"Decimal", cast<toDecimal>},
        {"Double", cast<toDecimal>},        {"Boolean", cast<toBoolean>}, {"Date", cast<toDate>},
        {"Timestamp", cast<toTimestamp>}};
    return table;
}

Value evaluators::dateAdd(const Node& node, Context& context) {
    const Value date = node.operands[0](context);
    const Value days = node.operands[1](context);
    if (date.isNull() || days.isNull()) {
        return {};
    }
    IsoNotation notation;
    Instant instant = instantOf(date, notation, context);
    const std::string_view wholeDays = toInteger<int64_t>(days, context).text;
    if (std::is_neq(compareNumbers(wholeDays, context.numberOf(days)))) {
        context.fail(days, "isn't a whole number of days");
    }
    constexpr int64_t daysPastAnyDate = 10'000 * 366;
    constexpr int64_t secondsPerDay = 86'400;
    instant.seconds += std::clamp(*toNumber<int64_t>(wholeDays), -daysPastAnyDate, daysPastAnyDate) * secondsPerDay;
    std::string text = formatIso(instant, notation);
    if (!parseIso(text)) {
        context.fail(days, "days lead outside the years 0 to 9999");
    }
    return context.keep(Type::instant, std::move(text));
}

}  // namespace epc::expression
