// A job is submitted once, and polled to its end.
#include <algorithm>

#include "host.hpp"

using namespace epc;
using namespace epc::test;

namespace {

/// `times` are members of Polling, and `more` those of the step; both end in a comma.
std::string pollingStep(std::string_view times = "", std::string_view more = "") {
    return concat(more, R"json("OutputFormat": "JSON",
        "SuccessCondition": "json_path(SYS.RESPONSE_PAYLOAD, '$.Status') == 'FinishedSuccess'",
        "Polling": {)json",
                  times, R"json(
            "Expressions": {"id": "json_path(SYS.RESPONSE_PAYLOAD, '$.ID')"},
            "Request": {"Method": "GET", "Path": "/#{id}"},
            "Condition": "json_path(SYS.RESPONSE_PAYLOAD, '$.Status') IN ('Scheduled', 'InProgress')",
            "Termination": {"Method": "DELETE", "Path": "/#{id}"}})json");
}

const std::string followsLocation = R"json("Polling": {
    "Expressions": {"link": "json_path(SYS.RESPONSE_HEADERS, '$.Location')"},
    "Request": {"Url": "#{link}"}, "Condition": "SYS.RESPONSE_STATUS = 202"})json";
const std::string withRetries =
    R"("Idempotent": true, "ErrorHandling": {"Functional": {"RetryNumber": 3}, "Technical": {"RetryNumber": 3}},)";
const std::string bearer = R"("Auth": {"Type": "bearer", "Secret": "token"})";
const std::string resumable = R"("Resumable": true)";

const Reply accepted = reply(202, R"({"ID":"j1"})");
const Reply running = reply(200, R"({"Status":"InProgress"})");
const Reply finished = reply(200, R"({"Status":"FinishedSuccess"})");

Lines calls(const Server& server) {
    Lines all;
    for (const Request& request : server.requests()) {
        all.push_back(request.method + ' ' + request.target);
    }
    return all;
}

long countOf(const Server& server, const std::string& call) {
    const Lines all = calls(server);
    return std::count(all.begin(), all.end(), call);
}

/// Runs the job until a checkpoint has it, and returns the start members of a run that resumes from there.
std::string resumptionOf(Job job) {
    std::string checkpoint;
    job.start = resumable;
    job.virtualTime = false;
    job.onEvent = [&](const epc_event& event, const auto& cancel) {
        const std::string_view bytes(event.data, event.data_size);
        if (event.kind == EPC_EVENT_CHECKPOINT && checkpoint.empty() && json::Document(bytes)["Jobs"].size > 0) {
            checkpoint = bytes;
            cancel();
        }
    };
    run(job);
    return concat(resumable, R"(, "Checkpoint": )", checkpoint);
}

}  // namespace

TEST_CASE("the last poll is the output row, and each poll comes an Interval later") {
    Server server({accepted, running, running, finished});
    const Result result = run({.step = pollingStep(R"("Interval": 60,)", R"("Path": "/start",)"),
                               .url = server.url("/jobs"),
                               .start = R"("TaskRunId": "9")"});
    CHECK(calls(server) == Lines{"POST /jobs/start", "GET /jobs/j1", "GET /jobs/j1", "GET /jobs/j1"});
    CHECK(server.requests().back().header("int-parent-taskrun-id") == "9");
    CHECK(result.column("ContentJSON") == Lines{R"({"Status":"FinishedSuccess"})"});
    CHECK(result.skippedSeconds() == Approx(180).margin(5));
}

TEST_CASE("the interval backs off up to MaxInterval") {
    const auto [logic, seconds] = GENERATE(table<std::string, double>(
        {{"FIXED", 400}, {"LINEAR_BACKOFF", 100 + 200 + 300 + 400}, {"EXPONENTIAL_BACKOFF", 100 + 200 + 400 + 500}}));
    Server server({accepted, running, running, running, finished});
    const std::string times = concat(R"("Interval": 100, "MaxInterval": 500, "Backoff": ")", logic, "\",");
    CHECK(run({.step = pollingStep(times), .url = server.url()}).skippedSeconds() == Approx(seconds).margin(5));
}

TEST_CASE("a job that outlasts 30 days is submitted once and terminated once, whatever the retries") {
    Server server({accepted, running});
    const Result result = run({.step = pollingStep(R"("Interval": 86400, "Timeout": 2592000,)", withRetries),
                               .url = server.url(),
                               .start = R"("TaskRunId": "9")"});
    CHECK(countOf(server, "POST /") == 1);
    CHECK(countOf(server, "GET /j1") == 30);
    CHECK(countOf(server, "DELETE /j1") == 1);
    CHECK(server.requests().back().header("int-parent-taskrun-id") == "9");
    CHECK(result.skippedSeconds() == Approx(2592000).margin(10));
    CHECK(result.status() == "FailedTimeout");
    CHECK(result.counts() == "0/0/1/0");
    CHECK_THAT(result.error(), Contains("'InProgress'") && Contains("Termination answered 200"));
}

TEST_CASE("a job that ends in the last interval before the timeout succeeds") {
    const auto [floor, seconds] = GENERATE(table<int, double>({{0, 130}, {60, 160}}));
    Server server({accepted, running, finished});
    const Result result = run({.step = pollingStep(R"("Interval": 100, "Timeout": 130,)"),
                               .url = server.url(),
                               .host = concat(R"("MinPollInterval": )", floor)});
    CHECK(result.status() == "FinishedSuccess");
    CHECK(result.skippedSeconds() == Approx(seconds).margin(5));
}

TEST_CASE("a job that fails with status 200 is rejected, and neither submitted again nor terminated") {
    Server server({accepted, running, reply(200, R"({"Status":"FailedConnector"})")});
    const Result result = run({.step = pollingStep("", withRetries), .url = server.url()});
    CHECK(calls(server) == Lines{"POST /", "GET /j1", "GET /j1"});
    CHECK(result.counts() == "0/1/0/0");
    CHECK_THAT(result.error(), Contains("the job failed") && Contains("'FailedConnector'"));
}

TEST_CASE("polls that fail wait for the next") {
    const Reply cutShort{"HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\n{", Reply::Then::close};
    Server server({accepted, reply(500), cutShort, reply(429), reply(408), reply(502, "<html>"), finished});
    const Result result = run({.step = pollingStep(), .url = server.url()});
    CHECK(countOf(server, "POST /") == 1);
    CHECK(result.status() == "FinishedSuccess");
    CHECK_THAT(result.log, Contains("poll 1 failed") && Contains("poll 5 failed"));
}

TEST_CASE("a job that is lost from sight is unknown") {
    const auto [replies, cause] = GENERATE(table<std::vector<Reply>, std::string>({
        {{reply(202, "{}")}, "the job was submitted, but can't be polled"},
        {{accepted, reply(404, "{}")}, "a poll answered 404"},
        {{accepted, reply(200, "<html>")}, "isn't JSON"},
    }));
    Server server(replies);
    const Result result = run({.step = pollingStep("", withRetries), .url = server.url()});
    CHECK(server.count() == replies.size());
    CHECK(result.counts() == "0/0/1/0");
    CHECK_THAT(result.error(), Contains(cause));
}

TEST_CASE("a submission that is refused isn't polled") {
    Server server({reply(400, "{}")});
    CHECK(run({.step = pollingStep(), .url = server.url()}).counts() == "0/1/0/0");
    CHECK(server.count() == 1);
}

TEST_CASE("a cancel terminates each running job, and reports the result") {
    const auto [answer, report] =
        GENERATE(table<int, std::string>({{204, "Termination answered 204"}, {500, "Termination failed"}}));
    const int status = answer;
    Server server([&](const Request& request) {
        return request.method == "POST" ? accepted : request.method == "GET" ? running : reply(status);
    });
    const Result result = run({.step = pollingStep(R"("Interval": 0.01,)", R"("Concurrency": 2,)"),
                               .url = server.url(),
                               .rows = numberedRows(3),
                               .virtualTime = false,
                               .onEvent = [&](const epc_event&, const auto& cancel) {
                                   if (countOf(server, "POST /") == 2 && server.count() > 6) {
                                       cancel();
                                   }
                               }});
    CHECK(countOf(server, "DELETE /j1") == 2);
    CHECK(result.status() == "FailedCancelledByUser");
    CHECK(result.counts() == "0/0/2/1");
    CHECK_THAT(result.rejects.at(0).message, Contains(report));
}

TEST_CASE("with no Condition, polling goes on until SuccessCondition is met") {
    Server server({accepted, reply(404), reply(200, "7"), reply(200, "3")});
    const Result result = run({.step = R"json(
        "SuccessCondition": "SYS.RESPONSE_STATUS = 200 AND SYS.RESPONSE_PAYLOAD = SYS.ITERATION",
        "Polling": {"Expressions": {"id": "json_path(SYS.RESPONSE_PAYLOAD, 'ID')"},
                    "Request": {"Method": "POST", "Url": "status", "Data": "{\"job\": #{id}, \"row\": ${input.ID}}",
                                "Headers": [{"key": "X-Job", "value": "#{id}"}]}})json",
                               .url = server.url("/api/jobs"),
                               .rows = numberedRows(1)});
    CHECK(result.status() == "FinishedSuccess");
    CHECK(countOf(server, "POST /api/status") == 3);
    CHECK(server.bodies().back() == R"({"job":"j1","row":1})");
    CHECK(server.requests().back().header("X-Job") == "j1");
}

TEST_CASE("Result's answer is the output row, and its expressions read the last poll") {
    const std::string step = pollingStep(R"json("Result": {
        "Expressions": {"file": "json_path(SYS.RESPONSE_PAYLOAD, '$.File')"}, "Path": "/#{id}/#{file}"},)json",
                                         withRetries);
    const Reply ready = reply(200, R"({"Status":"FinishedSuccess","File":"a b"})");
    SECTION("it is retried like any call") {
        Server server({accepted, ready, reply(503), reply(200, "[1]")});
        CHECK(run({.step = step, .url = server.url()}).column("ContentJSON") == Lines{"[1]"});
        CHECK(calls(server) == Lines{"POST /", "GET /j1", "GET /j1/a%20b", "GET /j1/a%20b"});
    }
    SECTION("if it fails, the row is unknown, so that a replay doesn't run the job again") {
        Server server({accepted, ready, reply(404)});
        CHECK(run({.step = step, .url = server.url()}).counts() == "0/0/1/0");
    }
}

TEST_CASE("a last poll that nothing parses may be longer than MaxParsedBytes") {
    Server server({reply(202, "", "Location: /j1\r\n"), reply(200, std::string(3000, 'x'))});
    const Result result =
        run({.step = followsLocation, .url = server.url(), .host = R"("Limits": {"MaxParsedBytes": 2000})"});
    CHECK(result.column("Content").at(0).size() == 4000);
}

TEST_CASE("a poll on another origin gets no credential and no header of the endpoint's or the step's") {
    const std::string type = GENERATE("bearer", "query");
    Server other;
    Server home({reply(202, "", concat("Location: ", other.url("/j1?access_token=s3cret"), "\r\n"))});
    const Result result = run({.step = followsLocation + R"(, "Headers": [{"key": "X-Step", "value": "private"}])",
                               .url = home.url(),
                               .endpoint = concat(R"("Headers": [{"key": "X-Key", "value": "private"}],)",
                                                  R"("Auth": {"Secret": "token", "Type": ")", type, "\"}"),
                               .start = R"("TaskRunId": "9")",
                               .secrets = {{"token", type == "query" ? "s3cret" : "b3arer"}}});
    CHECK(result.status() == "FinishedSuccess");
    const Request poll = other.requests().at(0);
    CHECK(poll.target == (type == "query" ? "/j1" : "/j1?access_token=s3cret"));
    CHECK_THAT(poll.head, !Contains("b3arer") && !Contains("private") && !Contains("taskrun"));
}

TEST_CASE("1,000 jobs run at once, and their rows stay in order") {
    size_t submitted = 0;
    Server server([&](const Request& request) {
        submitted += request.method == "POST" ? 1U : 0U;
        return request.method == "POST" ? reply(202, request.body)
               : submitted < 1000
                   ? running
                   : reply(200, concat(R"({"Status":"FinishedSuccess","Of":)", request.target.substr(1), '}'));
    });
    const Result result = run({.step = pollingStep(R"("Interval": 600,)", R"("Concurrency": 1000,)"),
                               .url = server.url(),
                               .rows = numberedRows(1000)});
    REQUIRE(result.counts() == "1000/0/0/0");
    Lines expected;
    for (int id = 1; id <= 1000; ++id) {
        expected.push_back(concat(R"({"Status":"FinishedSuccess","Of":)", id, '}'));
    }
    CHECK(result.column("ContentJSON") == expected);
}

TEST_CASE("a job that hasn't ended counts against Concurrency") {
    Server server({accepted, running, finished, accepted, finished});
    run({.step = pollingStep(), .url = server.url(), .rows = numberedRows(2)});
    CHECK(calls(server) == Lines{"POST /", "GET /j1", "GET /j1", "POST /", "GET /j1"});
}

TEST_CASE("a resumed run polls the job of the checkpoint") {
    Server server([](const Request& request) {
        return request.method == "POST" ? reply(202, R"({"ID":123456789012345678901234})") : finished;
    });
    // The short secret is also in the name of the job's value.
    Job job{.step = pollingStep(R"("Interval": 600,)"),
            .url = server.url(),
            .rows = numberedRows(1),
            .endpoint = bearer,
            .secrets = {{"token", "id"}}};
    job.start = resumptionOf(job);

    SECTION("after a run that lacked its secret") {
        Job lacking = job;
        lacking.secrets.clear();
        const Result refused = run(lacking);
        CHECK(refused.rejects.empty());
        job.start = concat(resumable, R"(, "Checkpoint": )", refused.checkpoints.back());
    }
    SECTION("at once") {}
    CHECK(run(job).counts() == "1/0/0/0");
    CHECK(countOf(server, "POST /") == 1);
    CHECK(calls(server).back() == "GET /123456789012345678901234");
}

TEST_CASE("a poll URL with the query token is kept without it, and resumed with it") {
    Server server({reply(202, "", "Location: /j1?access_token=k9%2Fz%2BQ%3D&v=2\r\n"), reply(200)});
    Job job{.step = followsLocation,
            .url = server.url(),
            .rows = numberedRows(1),
            .endpoint = R"("Auth": {"Type": "query", "Secret": "token"})",
            .secrets = {{"token", "k9/z+Q="}}};
    job.start = resumptionOf(job);
    CHECK_THAT(job.start, !Contains("k9"));
    CHECK(run(job).counts() == "1/0/0/0");
    CHECK(calls(server).back() == "GET /j1?v=2&access_token=k9%2Fz%2BQ%3D");
}

TEST_CASE("a job whose value holds the text of a secret is polled, but is unknown to a resumed run") {
    Server server([](const Request& request) {
        return request.method == "POST" ? reply(202, R"({"ID":5918273645})") : finished;
    });
    Job job{.step = pollingStep(R"("Interval": 600,)"),
            .url = server.url(),
            .rows = numberedRows(1),
            .endpoint = bearer,
            .start = resumable,
            .secrets = {{"token", "91827364"}}};
    const Result whole = run(job);
    CHECK(calls(server).back() == "GET /5918273645");
    CHECK_THAT(whole.everything, Contains("the checkpoint can't keep the job") && !Contains("91827364"));

    job.start = resumptionOf(job);
    const size_t before = server.count();
    CHECK(run(job).counts() == "0/0/1/0");
    CHECK(server.count() == before);
}

TEST_CASE("polling settings that can't work are refused") {
    const auto [step, cause] = GENERATE(table<std::string, std::string>({
        {pollingStep(R"("Interval": 0,)"), "Step.Polling.Interval"},
        {pollingStep(R"("Interval": 200, "Timeout": 200,)"), "must be less than Timeout"},
        {pollingStep(R"("Timeout": 2592001,)"), "Step.Polling.Timeout"},
        {pollingStep(R"("Interval": 59,)"), "MinPollInterval"},
        {pollingStep(R"("Interval": 60, "Timeout": 119,)"), "MinPollTimeout"},
        {R"("Polling": {"Interval": 60, "Request": {}})", "is needed, or Polling.Condition"},
        {R"("Polling": {"Interval": 60, "Request": {}, "Condition": "SYS.RESPONSE_PAYLOAD = 'a'"})",
         "also answers 200"},
        {R"("Polling": {"Interval": 60, "Request": {"Path": "/#{id}"}})", "no expression of that name"},
    }));
    CHECK_THAT(refusalOf({.step = step, .host = R"("MinPollInterval": 60, "MinPollTimeout": 120)"}), Contains(cause));
}
