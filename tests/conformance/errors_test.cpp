#include <set>

#include "host.hpp"

using namespace epc;
using namespace epc::test;
using Then = Reply::Then;

namespace {

std::string handling(std::string_view members) {
    return concat(R"("ErrorHandling":{)", members, '}');
}

/// Refuses the rows whose ID is even.
Reply refuseEven(const Request& request) {
    return std::stoi(json::Document(request.body)["ID"].text()) % 2 == 0 ? reply(400, R"({"why":"even"})") : reply(201);
}

/// The delays that the log announces, in milliseconds.
Lines delaysIn(const Result& result) {
    Lines delays;
    for (std::string_view rest = result.log; !rest.empty();) {
        const std::vector<std::string_view> words = split(takeLine(rest), ' ');
        delays.emplace_back(words.at(words.size() - 2));
    }
    return delays;
}

}  // namespace

TEST_CASE("by default the first error fails the run, and every row is accounted for") {
    Server server(refuseEven);
    const Result result = run({.step = R"("OutputFormat":3)", .url = server.url("/orders"), .rows = numberedRows(100)});
    CHECK(server.count() == 2);
    CHECK(result.counts() == "1/1/0/98");
    CHECK(result.status() == "FailedConnector");
    CHECK(result.error() == "row 2: POST " + server.url("/orders") + R"( answered 400: {"why":"even"})");
    REQUIRE(result.rejects.size() == 2);
    CHECK(json::Document(result.rejects[0].json)["Response"]["ContentJSON"].raw == R"({"why":"even"})");
    CHECK(concat(result.rejects[1].outcome, ' ', result.rejects[1].firstRow, '+', result.rejects[1].rowCount) ==
          "not-sent 3+98");
}

TEST_CASE("the run fails when the count reaches AcceptanceNumber") {
    const auto [number, counts, status] =
        GENERATE(table<int, std::string, std::string>({{3, "3/3/0/4", "FailedConnector"},
                                                       {5, "5/5/0/0", "FailedConnector"},
                                                       {6, "5/5/0/0", "FinishedWithErrors"},
                                                       {0, "5/5/0/0", "FinishedWithErrors"},
                                                       {-1, "5/5/0/0", "FinishedWithErrors"}}));
    Server server(refuseEven);
    const Result result = run({.step = handling(concat(R"("Functional":{"AcceptanceNumber":)", number, '}')),
                               .url = server.url(),
                               .rows = numberedRows(10)});
    CHECK(result.counts() == counts);
    CHECK(result.status() == status);
}

TEST_CASE("each kind of error has its own budget") {
    Server server({reply(400), Reply{"", Then::close}, reply(200)});
    const std::string two = R"({"AcceptanceNumber":2})";
    const Result result =
        run({.step = handling(concat("\"Functional\":", two, ",\"Technical\":", two, ",\"Input\":", two)),
             .url = server.url(),
             .rows = "{}\n{}\nbad\n{}\nbad\n{}"});
    CHECK(result.counts() == "1/3/1/1");
    CHECK(result.status() == "FailedInput");
    CHECK_THAT(result.error(), Catch::StartsWith("row 5: "));
}

TEST_CASE("whatever the budget, a run that delivers nothing fails, and ten denials in a row stop it") {
    const int status = GENERATE(400, 401, 403);
    Server server({reply(status)});
    const Result result = run(
        {.step = handling(R"("Functional":{"AcceptanceNumber":-1})"), .url = server.url(), .rows = numberedRows(30)});
    CHECK(result.status() == "FailedConnector");
    CHECK(result.counts() == (status == 400 ? "0/30/0/0" : "0/10/0/20"));
}

TEST_CASE("ThrowErrorOnNonSuccessResponse false makes a failing status a row, after its retries") {
    Server server({reply(503, "busy")});
    const Result result = run({.step = R"("ThrowErrorOnNonSuccessResponse":false,"IncludeCall":true,)" +
                                       handling(R"("Functional":{"RetryNumber":2})"),
                               .url = server.url()});
    CHECK(result.column("StatusCode") == Lines{"503"});
    CHECK(result.column("Call") == Lines{R"({"Row":1,"Count":1,"Attempts":3})"});
    CHECK(result.status() == "FinishedSuccess");
}

TEST_CASE("Retry-After: 0 doesn't shorten the back-off") {
    const Reply busy = reply(503, "", "Retry-After: 0\r\n");
    Server server({busy, busy, busy, reply(200)});
    const Result result =
        run({.step = handling(R"("Functional":{"RetryNumber":3,"RetryDelay":200,"RetryLogic":"EXPONENTIAL_BACKOFF"})"),
             .url = server.url()});
    CHECK(delaysIn(result) == Lines{"200", "400", "800"});
    CHECK(result.skippedSeconds() == Approx(1.4).margin(0.2));
    CHECK(result.status() == "FinishedSuccess");
}

TEST_CASE("a retry waits for Retry-After, in seconds or as a date by the server's clock") {
    const auto [header, delay] = GENERATE(table<std::string, std::string>(
        {{"Retry-After: 90\r\n", "90000"},
         {"Date: Sun, 06 Nov 1994 08:49:37 GMT\r\nRetry-After: Sun, 06 Nov 1994 08:51:37 GMT\r\n", "120000"},
         {"Retry-After: soon\r\n", "1000"}}));
    Server server({reply(429, "", header), reply(200)});
    CHECK(delaysIn(run({.url = server.url()})) == Lines{delay});
}

TEST_CASE("a 429 is retried five times unless RetryNumber is set, and never past MaxDelay") {
    const auto [step, header, requests] = GENERATE(table<std::string, std::string, size_t>(
        {{"", "", 6}, {handling(R"("Functional":{"RetryNumber":0})"), "", 1}, {"", "Retry-After: 301\r\n", 1}}));
    Server server({reply(429, "", header)});
    const Result result = run({.step = step, .url = server.url()});
    CHECK(server.count() == requests);
    CHECK(result.counts() == "0/1/0/0");
    CHECK((result.error().find("asks for a wait of 301 s") != std::string::npos) == !header.empty());
}

TEST_CASE("Retry-After pauses the other calls too") {
    Server server({reply(429, "", "Retry-After: 60\r\n"), reply(200)});
    const Result result = run({.step = handling(R"("Functional":{"RetryNumber":0,"AcceptanceNumber":-1})"),
                               .url = server.url(),
                               .rows = numberedRows(3)});
    CHECK(result.counts() == "2/1/0/0");
    CHECK(result.skippedSeconds() == Approx(60).margin(1));
}

TEST_CASE("a POST of unknown fate is resent only if that is safe") {
    const Reply lost =
        GENERATE(Reply{"", Then::stall}, Reply{"HTTP/1.1 200 OK\r\n", Then::reset}, reply(502), reply(504));
    const auto [step, isResent] = GENERATE(table<std::string, bool>({{R"("RequestType":"post")", false},
                                                                     {R"("RequestType":"patch")", false},
                                                                     {R"("RequestType":"put")", true},
                                                                     {R"("Idempotent":true)", true},
                                                                     {R"("IdempotencyHeader":"Key")", true}}));
    CAPTURE(lost.bytes, step);
    Server server({lost, reply(200)});
    const Result result =
        run({.step = step + R"(,"Timeout":0.25,)" +
                     handling(R"("Technical":{"RetryNumber":2},"Functional":{"RetryNumber":2,"RetryOn":[502,504]})"),
             .url = server.url()});
    CHECK(server.count() == (isResent ? 2 : 1));
    CHECK(result.counts() == (isResent ? "1/0/0/0" : "0/0/1/0"));
}

TEST_CASE("a slow answer within Timeout is waited for, not retried") {
    Server server({Reply{reply(200, std::string(500, 'x')).bytes, Then::keepOpen, true}});
    CHECK(run({.step = R"("Timeout":10,)" + handling(R"("Technical":{"RetryNumber":2,"RetryDelay":1})"),
               .url = server.url()})
              .counts() == "1/0/0/0");
    CHECK(server.count() == 1);
}

TEST_CASE("unknown sticks, whatever a later attempt says") {
    Server server({Reply{"", Then::close}, reply(409)});
    CHECK(run({.step = R"("Idempotent":true,)" + handling(R"("Technical":{"RetryNumber":1})"), .url = server.url()})
              .counts() == "0/0/1/0");
}

TEST_CASE("an idempotency key is one for each call, the same on a retry") {
    Server server({reply(503), reply(200), reply(400)});
    const Job job{.step = R"("IdempotencyHeader":"Idempotency-Key",)" + handling(R"("Functional":{"RetryNumber":1})"),
                  .url = server.url(),
                  .rows = numberedRows(2)};
    const Result result = run(job);
    run(job);
    Lines keys;
    for (const Request& request : server.requests()) {
        keys.push_back(request.header("Idempotency-Key").value());
    }
    REQUIRE(keys.size() == 4);
    CHECK(keys[0] == keys[1]);
    CHECK(std::set<std::string>(keys.begin(), keys.end()).size() == 3);
    CHECK(json::Document(result.rejects.at(0).json)["Key"].text() == keys[2]);
}

TEST_CASE("a cancel ends the run whatever the server does") {
    const auto [answer, step, counts] = GENERATE(table<Reply, std::string, std::string>({
        {{"", Then::stall}, "", "0/0/2/8"},
        {{"HTTP/1.1 200 OK\r\n\r\nendless", Then::stall}, "", "0/0/2/8"},
        {reply(429, "", "Retry-After: 200\r\n"), "", "0/0/0/10"},
        {reply(200), R"(,"RateLimit":0.001)", "1/0/0/9"},
    }));
    Server server({answer});
    const size_t reached = answer.then == Then::stall ? 2 : 1;
    const Result result = run({.step = R"("Concurrency":2,"Timeout":3600)" + step,
                               .url = server.url(),
                               .rows = numberedRows(10),
                               .virtualTime = false,
                               .onEvent = [&](const epc_event&, const std::function<void()>& cancel) {
                                   if (server.count() >= reached) {
                                       std::thread(cancel).join();
                                   }
                               }});
    CHECK(result.status() == "FailedCancelledByUser");
    CHECK(result.counts() == counts);
}
