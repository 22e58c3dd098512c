#include "step/call_plan.hpp"

#include "support/charset.hpp"

namespace epc::step {
namespace {

using templates::compileAt;

expression::JsonPath compilePath(const std::string& path, const std::string& source) {
    return compileAt(path, source, [](std::string_view text) { return expression::JsonPath(text); });
}

Expression compileExpression(const std::string& path, const std::string& source, const PlaceholderCheck& check) {
    Expression compiled = compileAt(path, source, [](std::string_view text) { return Expression(text); });
    for (const templates::Placeholder& placeholder : compiled.placeholders()) {
        check(placeholder, path);
    }
    return compiled;
}

std::optional<Expression> compileCondition(const std::string& path, const std::string& source,
                                           const Compilation& compilation, const PlaceholderCheck& check) {
    if (source.empty()) {
        return std::nullopt;
    }
    Expression written = compileExpression(path, source, check);
    if (written.placeholders().size() != 1) {
        return written;
    }
    const templates::Placeholder& only = written.placeholders().front();
    if (only.spelling != trim(source) || only.source != templates::Placeholder::Source::parameter ||
        !only.path.empty()) {
        return written;
    }
    const json::Value* value = compilation.parameters.find(only.name());
    if (value != nullptr && !value->isNull()) {
        compilation.conditionSources[only.name()] = value->raw;
        return compileExpression("Parameters." + only.name(), value->text(), check);
    }
    if (compilation.isForRun) {
        throw ErrorAt(path,
                      concat("the parameter \"", only.name(), "\" has no default, and the run gives no expression"));
    }
    // What is written stands in. No value matches this source, so each run compiles its own.
    compilation.conditionSources[only.name()] = "";
    return written;
}

/// Each name can be used by the expressions after it, and is added to `check`.
NamedExpressions compileNamed(const std::string& path, const json::Value& object, PlaceholderCheck& check) {
    NamedExpressions compiled;
    for (const json::Value& member : object) {
        const std::string memberPath = concat(path, '.', excerpt(member.key));
        settings::expect(json::Type::string, member, memberPath);
        compiled.emplace_back(member.key, compileExpression(memberPath, member.text(), check));
        check.named.emplace(member.key);
    }
    return compiled;
}

void checkPollingTimes(const Polling& polling, const Host& host, const std::string& path) {
    if (polling.interval >= polling.timeout) {
        throw ErrorAt(path + ".Interval", concat("must be less than Timeout, ", polling.timeout));
    }
    if (polling.interval < host.minPollInterval) {
        throw ErrorAt(path + ".Interval",
                      concat("must be at least ", host.minPollInterval, " (the host's MinPollInterval)"));
    }
    if (polling.timeout < host.minPollTimeout) {
        throw ErrorAt(path + ".Timeout",
                      concat("must be at least ", host.minPollTimeout, " (the host's MinPollTimeout)"));
    }
    if (polling.maxInterval.value_or(polling.interval) < polling.interval) {
        throw ErrorAt(path + ".MaxInterval", "must be at least Interval");
    }
}

/// Leaves the names of the first answer's expressions in `check`.
PollingPlan compilePolling(const Step& step, const std::string& stepPath, const Compilation& compilation,
                           PlaceholderCheck& check) {
    const Polling& polling = *step.polling;
    const std::string path = stepPath + ".Polling";
    const Endpoint& endpoint = compilation.configuration.endpoint;
    checkPollingTimes(polling, compilation.configuration.host, path);

    PollingPlan plan;
    plan.expressions = compileNamed(path + ".Expressions", *polling.expressions, check);
    const RequestTemplate::Setting setting{endpoint, step, stepPath, check};
    plan.request.emplace(setting, polling.request, path + ".Request");
    plan.condition = compileCondition(path + ".Condition", polling.condition, compilation, check);
    if (step.successCondition.empty() && (!plan.condition || plan.condition->readsBody())) {
        throw ErrorAt(stepPath + ".SuccessCondition",
                      plan.condition
                          ? "is needed when Polling.Condition reads the body, since a failed job also answers 200"
                          : "is needed, or Polling.Condition, to say when the job has ended");
    }
    if (polling.termination) {
        plan.termination.emplace(setting, *polling.termination, path + ".Termination");
    }
    if (polling.result) {
        PlaceholderCheck afterLastPoll = check;
        plan.resultExpressions =
            compileNamed(path + ".Result.Expressions", *polling.result->expressions, afterLastPoll);
        plan.result.emplace(RequestTemplate::Setting{endpoint, step, stepPath, afterLastPoll}, *polling.result,
                            path + ".Result");
    }
    return plan;
}

PagingPlan compilePaging(const Paging& paging, const std::string& path, const RequestTemplate& request,
                         const PlaceholderCheck& check) {
    if (paging.next.empty() == paging.nextUrl.empty()) {
        throw ErrorAt(path, "needs either NextUrl or Next");
    }
    if (paging.next.empty() && !paging.param.empty()) {
        throw ErrorAt(path + ".Param", "is only for Next");
    }
    if (!paging.next.empty() && paging.param.empty() && !request.readsNamed) {
        throw ErrorAt(path + ".Next", "needs Param, or #{next} in the request");
    }
    if (check.bulk && request.readsNamed && request.body && !request.body->gaps.empty()) {
        throw ErrorAt(path, "in bulk, a body of rows can't be written again with #{next}; use Param");
    }
    PagingPlan plan;
    if (!paging.next.empty()) {
        plan.next = compileExpression(path + ".Next", paging.next, check);
    } else if (!equalsIgnoringCase(paging.nextUrl, "link")) {
        plan.next = compileExpression(path + ".NextUrl", paging.nextUrl, check);
    }
    if (!paging.whileCondition.empty()) {
        plan.whileCondition = compileExpression(path + ".While", paging.whileCondition, check);
    }
    return plan;
}

PlaceholderCheck withCursor(PlaceholderCheck check, const Step& step) {
    if (step.paging && !step.paging->next.empty()) {
        check.named.emplace("next");
    }
    return check;
}

}  // namespace

CallPlan::CallPlan(Step settings, const std::string& path, const Compilation& compilation)
    : step(std::move(settings)),
      request({compilation.configuration.endpoint, step, path, withCursor(compilation.check, step)}),
      recordsPath(compilePath(path + ".RecordsPath", step.recordsPath)),
      idPath(compilePath(path + ".NewData.IdPath", step.newData.idPath)),
      timestampPath(compilePath(path + ".NewData.TimestampPath", step.newData.timestampPath)) {
    PlaceholderCheck check = withCursor(compilation.check, step);
    if (step.polling) {
        polling = compilePolling(step, path, compilation, check);
    }
    if (step.paging) {
        paging = compilePaging(*step.paging, path + ".Paging", request, check);
        const std::optional<Auth>& auth = compilation.configuration.endpoint.auth;
        if (!step.paging->nextUrl.empty() && auth && auth->secret[http::Method::get].empty()) {
            throw ErrorAt("Endpoint.Auth.Secret", "names no secret for get, which Paging.NextUrl needs");
        }
    }
    success = compileCondition(path + ".SuccessCondition", step.successCondition, compilation, check);
    if (step.requestType == RequestType::getNewData && request.readsInput) {
        throw ErrorAt(path, "getnewdata has no input rows, so its request can't use ${input}");
    }
}

bool CallPlan::isRepeatable() const {
    return isSafeToRepeat(request.method) || step.idempotent || !step.idempotencyHeader.empty();
}

void readStep(Step& step, const json::Value& object, const std::string& path, bool bulk) {
    settings::read(declare(step), object, path);
    const auto onlyIf = [&](std::string_view key, bool applies, std::string_view cause) {
        if (!applies && !object[key].isNull()) {
            throw ErrorAt(concat(path, '.', key), std::string(cause));
        }
    };
    const bool readsNewData = step.requestType == RequestType::getNewData;
    const bool isWorkflow = step.requestType == RequestType::workflow;
    onlyIf("NewData", readsNewData, "is only for RequestType getnewdata");
    onlyIf("Limit", readsNewData, "is only for RequestType getnewdata");
    onlyIf("Workflow", isWorkflow, "is only for RequestType workflow");
    onlyIf("Batch", bulk, "is only for bulk runs (host-sim's --bulk)");
    onlyIf("Polling", !readsNewData, "can't be used with getnewdata");
    onlyIf("Paging", !readsNewData, "can't be used with getnewdata, which pages by itself");
    onlyIf("Paging", !step.polling, "can't be used with Polling");
    onlyIf("RecordsPath", readsNewData || step.emit == Emit::records, "is only for Emit records and for getnewdata");
    onlyIf("IncludeCall", !step.includeCall || step.emit == Emit::calls,
           "can't be used with Emit records, which are bare");
    for (const std::string_view key : {"Path", "QueryParams", "Headers", "SuccessCondition", "Polling", "Paging",
                                       "Emit", "RowTemplate", "Idempotent", "IdempotencyHeader"}) {
        onlyIf(key, !isWorkflow, "belongs in the _inputParams of the workflow's REST_CONNECTOR tasks");
    }
    if (isWorkflow && (!step.workflow || bulk)) {
        throw ErrorAt(path + ".Workflow", bulk ? "runs once for each row, so not in bulk" : "is missing");
    }
    if (!step.outputEncoding.empty()) {
        try {
            const Decoder known(step.outputEncoding);
        } catch (const Error& error) {
            throw ErrorAt(path + ".OutputEncoding", error.what());
        }
    }
}

}  // namespace epc::step
