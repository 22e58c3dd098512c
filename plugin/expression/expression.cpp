#include "expression/expression.hpp"

#include "expression/program.hpp"
#include "support/json_writer.hpp"

namespace epc::expression {
namespace {

Error withValues(const Error& error, const std::string& values) {
    return Error{values.empty() ? error.what() : concat(error.what(), "; it read ", values)};
}

}  // namespace

Expression::Expression(std::string_view source) : program_(compile(source)) {}

bool Expression::test(Inputs& inputs) const try {
    Context context(inputs);
    const Value result = program_->root(context);
    if (result.type != Type::boolean) {
        throw Error(concat("the condition is ", context.show(result), ", not true or false"));
    }
    return result.isTrue();
} catch (const Error& error) {
    throw withValues(error, valuesRead(inputs));
}

std::string Expression::evaluate(Inputs& inputs) const try {
    Context context(inputs);
    const Value result = program_->root(context);
    if (result.type == Type::text || result.type == Type::instant) {
        return json::quote(result.text);
    }
    std::string out;
    json::appendOnOneLine(out, result.text);
    return out;
} catch (const Error& error) {
    throw withValues(error, valuesRead(inputs));
}

// Evaluating a second time keeps all bookkeeping out of the first.
std::string Expression::valuesRead(Inputs& inputs) const {
    Context context(inputs);
    std::vector<Context::Reading> readings;
    context.readings = &readings;
    try {
        program_->root(context);
    } catch (const Error&) {
        // What was read up to the fault is still worth showing.
    }
    std::string out;
    for (const auto& [spelling, value] : readings) {
        constexpr size_t spellingLimit = 160;
        append(out, out.empty() ? "" : ", ", excerpt(inputs.mask(spelling), spellingLimit), " = ", context.show(value));
    }
    return out;
}

bool Expression::readsBody() const {
    return program_->readsBody;
}

const std::vector<templates::Placeholder>& Expression::placeholders() const {
    return program_->placeholders;
}

}  // namespace epc::expression
