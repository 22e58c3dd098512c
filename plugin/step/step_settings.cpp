#include "step/step_settings.hpp"

namespace epc::step {

using namespace settings;

namespace {

constexpr double shortestWait = 0.001;
constexpr double thirtyDays = 30 * 24 * 3600;

Binding backoff(Backoff& member) {
    return choice(member, {"FIXED", "LINEAR_BACKOFF", "EXPONENTIAL_BACKOFF"});
}

Binding statuses(std::optional<std::vector<int64_t>>& member) {
    const auto status = [](int64_t& element) { return integer(element, 100, 599); };
    return {[&member, status](const json::Value& value, const std::string& path) {
                list(member.emplace(), status).read(value, path);
            },
            [](bool nullable) {
                std::optional<int64_t> element;
                return typed({"array"}, nullable).object("items", integer(element, 100, 599).schema(false));
            }};
}

Settings joined(Settings first, const Settings& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

}  // namespace

Settings declare(Pair& pair) {
    return {
        {"key", text(pair.key), "The name.", required},
        {"value", data(pair.value), "Text with placeholders. An entry whose whole value is null is left out."},
    };
}

Settings declare(Batch& batch) {
    return {
        {"MaxRows", integer(batch.maxRows, 1), "The most rows in one call."},
        {"MaxBytes", integer(batch.maxBytes, 1), "The longest body, in bytes as sent."},
    };
}

Settings declare(Budget& budget) {
    return {{"AcceptanceNumber", integer(budget.acceptanceNumber, -1),
             "The run fails when this many errors are reached. -1 and 0 mean no limit."}};
}

Settings declare(Retries& retries) {
    return joined(
        declare(static_cast<Budget&>(retries)),
        {
            {"RetryNumber", integer(retries.retryNumber, 0),
             "Retries for each call. Unset: none, but in Functional 5 for a 429."},
            {"RetryDelay", number(retries.retryDelay, 0, thirtyDays * 1000), "Milliseconds before a retry."},
            {"RetryLogic", backoff(retries.retryLogic), "The delay before retry k is d, d*k or d*2^(k-1)."},
            {"MaxDelay", number(retries.maxDelay, 0, thirtyDays * 1000), "The longest delay, in milliseconds."},
            {"Jitter", flag(retries.jitter), "Shortens each delay by up to half, at random."},
        });
}

Settings declare(FunctionalRetries& retries) {
    return joined(declare(static_cast<Retries&>(retries)),
                  {{"RetryOn", statuses(retries.retryOn),
                    "The statuses to retry. Unset: 408, 429, 503, and any 5xx if the call is safe to repeat."}});
}

Settings declare(ErrorHandling& handling) {
    return {
        {"Functional", object(handling.functional), "Answers that fail the success condition."},
        {"Technical", object(handling.technical), "Calls that get no complete answer."},
        {"Input", object(handling.input), "Rows that can't be read or rendered."},
    };
}

Settings declare(NewData& newData) {
    return {
        {"PageSize", integer(newData.pageSize, 1, 1'000'000), "How many records to ask for at once."},
        {"Lookback", number(newData.lookback, 0, 365 * 24 * 3600),
         "A record that becomes visible within this many seconds of its timestamp is still delivered."},
        {"Start", identifier(newData.start),
         "Where the first run starts, in the server's notation. Unset: the beginning."},
        {"SinceParam", text(newData.sinceParam), "The query parameter for the inclusive start time."},
        {"LimitParam", text(newData.limitParam), "The query parameter for the page size."},
        {"IdPath", text(newData.idPath), "JSONPath of a record's ID."},
        {"TimestampPath", text(newData.timestampPath),
         "JSONPath of a record's timestamp: ISO 8601, or an epoch in seconds or, from 10^11, milliseconds."},
    };
}

Settings declare(FollowUp& request) {
    return {
        {"Method", choice(request.method, {"POST", "GET", "PUT", "PATCH", "DELETE"}), "The HTTP method."},
        {"Path", text(request.path), "Appended to the endpoint's URL."},
        {"Url", text(request.url),
         "Instead of Path: absolute, or relative to the endpoint's. One placeholder is taken whole."},
        {"Headers", objects(request.headers), "Added to the endpoint's and the step's."},
        {"Data", lines(request.data), "The body's template."},
    };
}

Settings declare(ResultRequest& request) {
    return joined(declare(static_cast<FollowUp&>(request)),
                  {{"Expressions", data(request.expressions, json::Type::object),
                    "{name: expression} for #{name}, read from the last poll."}});
}

Settings declare(Polling& polling) {
    return {
        {"Expressions", data(polling.expressions, json::Type::object),
         "{name: expression} for #{name}, read from the first answer."},
        {"Request", object(polling.request), "The poll.", required},
        {"Condition", text(polling.condition), "Polling goes on while this is true. Unset: until SuccessCondition is."},
        {"Interval", number(polling.interval, shortestWait, thirtyDays), "Seconds before each poll."},
        {"Timeout", number(polling.timeout, shortestWait, thirtyDays), "Seconds that the job may take."},
        {"Backoff", backoff(polling.backoff), "How the interval grows."},
        {"MaxInterval", number(polling.maxInterval, shortestWait, thirtyDays), "The longest interval, in seconds."},
        {"Result", object(polling.result), "A request made after success, whose answer is the output row."},
        {"Termination", object(polling.termination), "A request that stops the job, on timeout or cancel."},
    };
}

Settings declare(Paging& paging) {
    return {
        {"NextUrl", text(paging.nextUrl), "An expression for the next page's URL, or \"link\" for the Link header."},
        {"Next", text(paging.next), "Instead of NextUrl: an expression for the next page's cursor, #{next}."},
        {"Param", text(paging.param), "The query parameter that takes the cursor."},
        {"While", text(paging.whileCondition), "Paging ends after a page for which this is false."},
        {"MaxPages", integer(paging.maxPages, 1), "Paging ends, as a success, after this many pages."},
    };
}

Settings declare(TaskDefinition& task) {
    return {
        {"_type", choice(task.type, {"DO_WHILE", "REST_CONNECTOR", "SCRIPT_EXECUTION"}), "The kind of task.", required},
        {"_name", text(task.name), "Unique in the workflow; ${name._output} is the task's output.", required},
        {"_description", text(task.description), "For the reader."},
        {"_sequenceno", integer(task.sequence, 0), "Tasks run in this order. Unset: as listed."},
        {"_inputParams", data(task.inputParams, json::Type::object),
         "A loop's variables, a REST task's step keys, or a script's input with _userType and _scriptName."},
        {"_retryCount", integer(task.retryCount, 0), "Retries of a failed task."},
        {"_retryLogic", backoff(task.retryLogic), "How the delay grows."},
        {"_retryDelaySeconds", number(task.retryDelaySeconds, 0, thirtyDays), "Seconds before a retry."},
        {"_timeoutSeconds", number(task.timeoutSeconds, shortestWait, thirtyDays), "Seconds for one attempt."},
        {"_loopCondition", text(task.loopCondition), "A JSONPath condition, tested after each pass."},
        {"_loopOver", data(task.loopOver, json::Type::array), "The tasks of one pass."},
        {"_loopDelaySeconds", number(task.loopDelaySeconds, 0, thirtyDays),
         "Seconds between passes. Unset: as the loop's REST task waits before a retry."},
        {"_maxIterations", integer(task.maxIterations, 1), "Needing more passes than this is an error."},
    };
}

Settings declare(Workflow& workflow) {
    return {
        {"_inputParams", data(workflow.inputParams, json::Type::object),
         "{name: {type, value}} for ${workflow.input.name}. A run's parameters override the values."},
        {"_taskDefs", objects(workflow.taskDefs), "The tasks.", required},
    };
}

Settings declare(Step& step) {
    return {
        {"CompanyID", identifier(step.endpoint.companyId), "With EndpointID, picks the endpoint."},
        {"EndpointID", identifier(step.endpoint.endpointId), "With CompanyID, picks the endpoint."},
        {"EndpointCopyID", identifier(step.endpoint.endpointCopyId),
         "Picks the endpoint by the ID that its copies share."},
        {"SameCompany", flag(step.endpoint.sameCompany), "With EndpointCopyID: the copy in the agent's own company."},
        {"Endpoint", text(step.endpoint.name), "Picks the endpoint by Name, or by company/group/slug."},
        {"RequestType", choice(step.requestType, {"post", "get", "put", "patch", "delete", "getnewdata", "workflow"}),
         "What to do."},
        {"Data", lines(step.data), "The body's template. Unset: ${input} for post, put and patch, else no body."},
        {"Timeout", number(step.timeout, shortestWait, thirtyDays),
         "Seconds for one attempt, from the name look-up to the last byte."},
        {"OutputFormat", choice(step.outputFormat, {"Base64", "Text", "JSON"}, true),
         "Whether the answer goes to Content, ContentText or ContentJSON."},
        {"OutputEncoding", text(step.outputEncoding),
         "The answer's charset. Unset: the one that it names, else UTF-8."},
        {"ThrowErrorOnNonSuccessResponse", flag(step.throwOnNonSuccess),
         "If false, a failing status is an ordinary output row once its retries are spent."},
        {"QueryParams", objects(step.queryParams), "Query parameters."},
        {"Headers", objects(step.headers), "Headers. They replace the endpoint's of the same name."},
        {"Limit", integer(step.limit, 1), "getnewdata: the most records in one run. Unset: all."},
        {"Path", text(step.path), "Appended to the endpoint's URL."},
        {"DataContentType", choice(step.dataContentType, {"json", "xml"}, true),
         "The body's format. Unset: the endpoint's."},
        {"XMLHeader", text(step.xmlHeader), "Stands before the rows of an XML list."},
        {"XMLFooter", text(step.xmlFooter), "Stands after the rows of an XML list."},
        {"RowTemplate", lines(step.rowTemplate), "The template of each row inside ${input}."},
        {"WrapSingleRow", flag(step.wrapSingleRow), "Row by row: send each row as a list of one."},
        {"SkipEmpty", flag(step.skipEmpty), "Bulk: make no call for zero rows."},
        {"Concurrency", integer(step.concurrency, 1, 1024), "Calls in flight. Output stays in input order."},
        {"RateLimit", number(step.rateLimit, 0.000001, 1e9), "Requests a second, retries and polls included."},
        {"Batch", object(step.batch), "Bulk: splits the rows over several calls."},
        {"Emit", choice(step.emit, {"calls", "records"}),
         "One output line for each call, or for each record in its answer."},
        {"RecordsPath", text(step.recordsPath), "JSONPath of the array of records in an answer."},
        {"IncludeCall", flag(step.includeCall), "Adds Call: {Row, Count, Attempts} to each output row."},
        {"Parameters", data(step.parameters, json::Type::object),
         "{name: default} for ${name}. A run can override them."},
        {"NewData", object(step.newData), "getnewdata: how the API pages."},
        {"ErrorHandling", object(step.errorHandling), "Retries and error budgets."},
        {"Idempotent", flag(step.idempotent),
         "The server ignores a repeated call, so one of unknown fate may be resent."},
        {"IdempotencyHeader", text(step.idempotencyHeader),
         "The header for a key that is the same whenever a call is resent. Implies Idempotent."},
        {"SuccessCondition", text(step.successCondition), "An expression that judges the answer. Unset: any 2xx."},
        {"Polling", object(step.polling), "Waits for a job that the call starts."},
        {"Paging", object(step.paging), "Follows the answer's pages."},
        {"Workflow", object(step.workflow), "workflow: the tasks to run for each row."},
    };
}

}  // namespace epc::step
