// Workflows of REST tasks and loops. Scripts need a host that runs them, so the end-to-end tests have those.
#include <set>

#include "host.hpp"

using namespace epc;
using namespace epc::test;

namespace {

std::string workflow(const Lines& tasks, std::string_view inputs = "{}") {
    return concat(R"("RequestType": "workflow", "Workflow": {"_inputParams": )", inputs, R"(, "_taskDefs": [)",
                  join({tasks.begin(), tasks.end()}, ","), "]}");
}

/// A task that calls /name. `keys` are step keys, and `more` the task's; both end in a comma.
std::string rest(std::string_view name, std::string_view keys = "", std::string_view more = "") {
    return concat('{', more, R"("_type": "REST_CONNECTOR", "_name": ")", name, R"(", "_inputParams": {)", keys,
                  R"("Path": "/)", name, "\"}}");
}

std::string loop(std::string_view name, std::string_view condition, const Lines& tasks, std::string_view more = "") {
    return concat('{', more, R"("_type": "DO_WHILE", "_name": ")", name, R"(", "_loopCondition": )",
                  json::quote(condition), R"(, "_loopOver": [)", join({tasks.begin(), tasks.end()}, ","), "]}");
}

json::Document outputsOf(const Result& result) {
    return json::Document(result.column("ContentJSON").at(0));
}

const std::string retriesOnce = R"("_retryCount": 1,)";
const std::string polls = R"("Polling": {"Request": {}, "Condition": "SYS.RESPONSE_STATUS = 202"},)";

}  // namespace

TEST_CASE("tasks run in _sequenceno order for each row, and values keep their types between them") {
    Server server({reply(201, R"({"id":123456789012345678901234,"tags":["${x}"]})")});
    const std::string second = R"("Data": {"of": "${a._output.ContentJSON.id}", "tags": "${a._output.ContentJSON.tags}",
                                           "note": "#${input.ID} at ${workflow.input.price}"},)";
    const Result result =
        run({.step = workflow({rest("b", second, R"("_sequenceno": 7,)"), rest("a", "", R"("_sequenceno": 2,)")},
                              R"({"price": {"type": "number", "value": 1}})"),
             .url = server.url(),
             .rows = numberedRows(2),
             .start = R"("Parameters": {"price": "25.50"})"});
    CHECK(server.targets() == Lines{"/a", "/b", "/a", "/b"});
    const json::Document body(server.bodies().back());
    CHECK(body["of"].raw == "123456789012345678901234");
    CHECK(body["tags"].raw == R"(["${x}"])");
    CHECK(body["note"].text() == "#2 at 25.50");
    CHECK(result.rows.size() == 2);
    CHECK(outputsOf(result)["b"]["StatusCode"].text() == "201");
}

TEST_CASE("a task's retry repeats that task alone, and isn't a pass") {
    Server server(
        [](const Request& request) { return reply(request.number == 4 ? 500 : 200, concat(request.number)); });
    const Result result =
        run({.step = workflow({loop("l", "$.l.iteration < 3", {rest("A"), rest("B", "", retriesOnce)})}),
             .url = server.url()});
    CHECK(server.targets() == Lines{"/A", "/B", "/A", "/B", "/B", "/A", "/B"});
    const json::Document outputs = outputsOf(result);
    CHECK(outputs["l"]["iteration"].raw == "3");
    CHECK(outputs["l"]["2"]["B"]["ContentJSON"].raw == "5");
    CHECK(outputs["l"].size == 4);
}

TEST_CASE("a loop waits for a status, at its own pace or its REST task's") {
    const auto [own, seconds] =
        GENERATE(table<std::string, double>({{"", 100 + 200 + 400}, {R"("_loopDelaySeconds": 50,)", 150}}));
    const Reply busy = reply(200, R"({"status":"running"})");
    Server server({busy, busy, busy, reply(200, R"({"status":"success"})")});
    const std::string check = rest("check", R"("RequestType": "get",)",
                                   R"("_retryLogic": "EXPONENTIAL_BACKOFF", "_retryDelaySeconds": 100,)");
    const Result result = run({.step = workflow({loop("wait", "$.check.ContentJSON.status == 'running'", {check}, own),
                                                 rest("last", R"("Data": "${check._output.ContentJSON}",)")}),
                               .url = server.url()});
    CHECK(outputsOf(result)["wait"]["iteration"].raw == "4");
    CHECK(server.bodies().back() == R"({"status":"success"})");
    CHECK(result.skippedSeconds() == Approx(seconds).margin(5));
}

TEST_CASE("loops nest, a task can read its own output of the pass before, and each call has its own key") {
    Server server([](const Request& request) { return reply(200, concat(request.number)); });
    const std::string task = rest("t", R"("IdempotencyHeader": "Key",
        "Data": "[${outer._output.iteration}, ${inner._output.iteration}, ${t._output.ContentJSON?}]",)");
    run({.step = workflow({loop("outer", "$.outer.iteration < 2", {loop("inner", "$.inner.iteration < 2", {task})})}),
         .url = server.url()});
    CHECK(server.bodies() == Lines{"[1,1,null]", "[1,2,1]", "[2,1,2]", "[2,2,3]"});
    std::set<std::optional<std::string>> keys;
    for (const Request& request : server.requests()) {
        keys.insert(request.header("Key"));
    }
    CHECK(keys.size() == 4);
}

TEST_CASE("a loop that doesn't end is stopped by a limit, which the error names") {
    const auto [bound, passes, cause] = GENERATE(table<std::string, size_t, std::string>({
        {R"("_maxIterations": 4,)", 4, "_maxIterations"},
        {R"("_timeoutSeconds": 250, "_loopDelaySeconds": 100,)", 3, "_timeoutSeconds"},
        {"", 10, "MaxParsedBytes"},
    }));
    Server server({reply(200, json::quote(std::string(900, 'x')))});
    const Result result = run({.step = workflow({loop("l", "$.l.iteration > 0", {rest("t")}, bound)}),
                               .url = server.url(),
                               .host = R"("Limits": {"MaxParsedBytes": 10000})"});
    CHECK(server.count() == passes);
    CHECK(result.counts() == "0/1/0/0");
    CHECK(result.skippedSeconds() <= 250);
    CHECK_THAT(result.error(), Contains(cause));
}

TEST_CASE("a task that fails ends the row's workflow, and the error says where") {
    Server server({reply(200), reply(400, "too small")});
    const Result result =
        run({.step = workflow({loop("l", "$.l.iteration < 3", {rest("t")}), rest("never")}), .url = server.url()});
    CHECK(server.count() == 2);
    CHECK(result.counts() == "0/1/0/0");
    CHECK_THAT(result.error(), Contains("task l: pass 2: task t: POST") && Contains("too small"));
}

TEST_CASE("a retry never resends an unknown POST or a job") {
    const auto [keys, replies, counts] = GENERATE(table<std::string, std::vector<Reply>, std::string>({
        {"", {reply(504)}, "0/0/1/0"},
        {"", {Reply{"", Reply::Then::close}}, "0/0/1/0"},
        {polls, {reply(202), reply(400)}, "0/1/0/0"},
    }));
    Server server(replies);
    CHECK(run({.step = workflow({rest("t", keys, retriesOnce)}), .url = server.url()}).counts() == counts);
    CHECK(server.count() == replies.size());
}

TEST_CASE("an idempotent task is retried with its key, and stays unknown if the retry is refused") {
    const auto [status, counts] = GENERATE(table<int, std::string>({{200, "1/0/0/0"}, {409, "0/0/1/0"}}));
    Server server({reply(504), reply(status)});
    const Result result =
        run({.step = workflow({rest("t", R"("IdempotencyHeader": "Key",)", retriesOnce)}), .url = server.url()});
    CHECK(result.counts() == counts);
    CHECK(server.requests().at(0).header("Key") == server.requests().at(1).header("Key"));
}

TEST_CASE("_timeoutSeconds bounds one attempt") {
    SECTION("of a call") {
        Server server({Reply{"", Reply::Then::stall}, reply(200)});
        const std::string task = rest("t", R"("RequestType": "get",)", retriesOnce + R"("_timeoutSeconds": 0.5,)");
        const Result result = run({.step = workflow({task}), .url = server.url()});
        CHECK(result.status() == "FinishedSuccess");
        CHECK_THAT(result.log, Contains("0.5 s") && Contains("retry 1 of 1"));
    }
    SECTION("of a job") {
        Server server({reply(202)});
        const Result result =
            run({.step = workflow({rest("t", polls, R"("_timeoutSeconds": 60,)")}), .url = server.url()});
        CHECK(result.status() == "FailedTimeout");
        CHECK(result.skippedSeconds() == Approx(60).margin(5));
    }
}

TEST_CASE("a cancel between passes leaves the row unknown, and later rows not sent") {
    Server server;
    const Result result =
        run({.step = workflow({loop("l", "$.l.iteration < 3", {rest("t")}, R"("_loopDelaySeconds": 3600,)")}),
             .url = server.url(),
             .rows = numberedRows(2),
             .virtualTime = false,
             .onEvent = [&](const epc_event&, const auto& cancel) {
                 if (server.count() > 0) {
                     cancel();
                 }
             }});
    CHECK(server.count() == 1);
    CHECK(result.status() == "FailedCancelledByUser");
    CHECK(result.counts() == "0/0/1/1");
}

TEST_CASE("a dry run shows the requests that need no earlier answer") {
    Server server;
    const Result result = run({.step = workflow({loop("l", "$.l.iteration < 3", {rest("a")}),
                                                 rest("b", R"("Data": "${a._output.ContentJSON}",)")}),
                               .url = server.url(),
                               .start = R"("DryRun": true)"});
    CHECK(result.column("Url") == Lines{server.url("/a")});
    CHECK_THAT(result.log, Contains("can't show task b"));
    CHECK(server.count() == 0);
}

TEST_CASE("a workflow that can't work is refused") {
    const auto reads = [](std::string_view placeholder) {
        return rest("b", concat(R"("Data": ")", placeholder, "\","));
    };
    const auto [step, cause] = GENERATE_COPY(table<std::string, std::string>({
        {workflow({}), "needs at least one task"},
        {workflow({R"({"_type": "SWITCH", "_name": "s"})"}), "_taskDefs[0]._type"},
        {workflow({rest("a"), rest("a")}), "_taskDefs[1]._name"},
        {workflow({reads("${a._output}"), rest("a")}), "no task \"a\" can have run by then"},
        {workflow({rest("a"), reads("${a.output}")}), "a task's output is ${a._output}"},
        {workflow({loop("l", "$.l.iteration < 2", {reads("${b._output}")})}), "the loop's first pass"},
        {workflow({reads("${workflow.input.n}")}), "_inputParams have no \"n\""},
        {workflow({rest("a")}, R"({"n": {"type": "integer"}})"), "\"n\" has no default"},
        {workflow({rest("a")}, R"({"n": {"type": "integer", "value": 1.5}})"), "must be of type integer"},
        {workflow({loop("l", "$.l.iteration < $.n", {rest("a")})}, R"({"n": 3})"), "$.n is neither a task nor"},
        {workflow({loop("l", "$.l.iteration <", {rest("a")})}), "_taskDefs[0]._loopCondition"},
        {workflow({rest("a", R"("Timeot": 1,)")}), "_taskDefs[0]._inputParams.Timeot"},
        {workflow({R"({"_type": "SCRIPT_EXECUTION", "_name": "s"})"}), "_userType: is needed"},
    }));
    CHECK_THAT(refusalOf({.step = step}), Contains(cause));
}

TEST_CASE("a workflow needs secrets only for its tasks' methods") {
    const std::string auth = R"("Auth": {"Type": "bearer", "Secret": {"post": "token"}})";
    CHECK(refusalOf({.step = workflow({rest("a")}), .endpoint = auth}) == "accepted");
    CHECK_THAT(refusalOf({.step = workflow({rest("a", R"("RequestType": "get",)")}), .endpoint = auth}),
               Contains("names no secret for get"));
}
