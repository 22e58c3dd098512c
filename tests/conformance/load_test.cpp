#include <barrier>

#include "host.hpp"

using namespace epc;
using namespace epc::test;

namespace {

Reply echo(const Request& request) {
    return reply(200, request.body);
}

}  // namespace

TEST_CASE("Concurrency calls are in flight, and output stays in input order") {
    constexpr size_t concurrency = 8;
    std::barrier allArrived(concurrency);
    Server server(
        [&](const Request& request) {
            allArrived.arrive_and_wait();
            return echo(request);
        },
        true);
    const std::string rows = numberedRows(50 * concurrency);
    const Result result = run({.step = R"("Concurrency":8,"OutputFormat":2)", .url = server.url(), .rows = rows});
    const Lines contents = result.column("ContentText");
    CHECK(join({contents.begin(), contents.end()}, "\n") + "\n" == rows);
    CHECK(server.connections() == concurrency);
}

TEST_CASE("only so much piles up behind one slow call") {
    Server server([](const Request& request) {
        return request.body == R"({"ID":1})" ? Reply{"", Reply::Then::stall} : reply(200);
    });
    const Result result =
        run({.step = R"("Concurrency":4,"Timeout":0.5)", .url = server.url(), .rows = numberedRows(50'000)});
    CHECK(server.count() <= 4 * 64);
    CHECK(result.counts() == concat(server.count() - 1, "/0/1/", 50'000 - server.count()));
}

TEST_CASE("calls in flight end after the run has failed") {
    std::barrier allArrived(3);
    Server server(
        [&](const Request& request) {
            allArrived.arrive_and_wait();
            return request.body == R"({"ID":1})"
                       ? reply(400)
                       : Reply{reply(200, std::string(1000, 'x')).bytes, Reply::Then::keepOpen, true};
        },
        true);
    CHECK(run({.step = R"("Concurrency":3)", .url = server.url(), .rows = numberedRows(9)}).counts() == "2/1/0/6");
}

TEST_CASE("RateLimit spaces all requests, retries too") {
    Server server([](const Request& request) { return reply(request.number % 2 == 1 ? 429 : 200); });
    const Result result = run(
        {.step = R"("RateLimit":0.1,"Concurrency":4,"ErrorHandling":{"Functional":{"RetryNumber":99,"RetryDelay":0}})",
         .url = server.url(),
         .rows = numberedRows(10)});
    CHECK(server.count() == 20);
    CHECK(result.skippedSeconds() == Approx(190).margin(2));
}

TEST_CASE("Batch splits by rows") {
    Server server;
    const Result result = run(
        {.step =
             R"("Data":"{\"sku\": ${input.ID}, \"src\": \"shop\"}","Batch":{"MaxRows":2},"IncludeCall":true,"Path":"${input[0].ID}")",
         .url = server.url(),
         .rows = numberedRows(5),
         .bulk = true});
    CHECK(server.bodies() == Lines{R"([{"sku":1,"src":"shop"},{"sku":2,"src":"shop"}])",
                                   R"([{"sku":3,"src":"shop"},{"sku":4,"src":"shop"}])",
                                   R"([{"sku":5,"src":"shop"}])"});
    CHECK(server.targets() == Lines{"/1", "/3", "/5"});
    CHECK(result.column("Call").at(1) == R"({"Row":3,"Count":2,"Attempts":1})");
    CHECK(result.counts() == "5/0/0/0");
}

TEST_CASE("Batch splits by the bytes of the whole body") {
    const auto [maxBytes, calls] = GENERATE(table<int, size_t>({{25, 2}, {24, 4}, {16, 4}, {15, 0}}));
    Server server;
    const Result result = run({.step = concat(R"("Data":"{\"r\": ${input}}","Batch":{"MaxBytes":)", maxBytes, '}'),
                               .url = server.url(),
                               .rows = numberedRows(4),
                               .bulk = true});
    CHECK(server.count() == calls);
    for (const std::string& body : server.bodies()) {
        CHECK(json::Document(body)["r"].size == 4 / calls);
    }
    CHECK((result.error().find("longer than Batch.MaxBytes") != std::string::npos) == (calls == 0));
}

TEST_CASE("a bad row in a bulk call") {
    Server server({reply(GENERATE(200, 400))});
    const std::string rows = "bad\n{\"ID\":2}\n{\"Other\":3}\n{\"ID\":4}\nbad";
    const auto withBudget = [&](int number) {
        return run(
            {.step = concat(R"("Data":"${input.ID}","ErrorHandling":{"Input":{"AcceptanceNumber":)", number, "}}"),
             .url = server.url(),
             .rows = rows,
             .bulk = true});
    };
    SECTION("sends nothing if it isn't tolerated") {
        CHECK(withBudget(3).counts() == "0/3/0/2");
        CHECK(withBudget(2).counts() == "0/2/0/3");
        CHECK(server.count() == 0);
    }
    SECTION("is left out if it is, and the rejects stay in row order") {
        const Result result = withBudget(-1);
        CHECK(server.bodies() == Lines{"[2,4]"});
        std::string order;
        for (const Reject& reject : result.rejects) {
            append(order, reject.firstRow, reject.kind.front());
        }
        CHECK(order == (result.rows.empty() ? "1i2f3i4f5i" : "1i3i5i"));
    }
}

TEST_CASE("a dry run shows each request, and neither sends nor asks") {
    Server server;
    const Result result = run({.step = R"("Path":"${input.ID}","IdempotencyHeader":"Key")",
                               .url = server.url(),
                               .rows = numberedRows(2),
                               .endpoint = R"("Auth":{"Type":"query","Secret":"name"})",
                               .start = R"("DryRun":true,"OperationId":"op")"});
    CHECK(server.connections() == 0);
    CHECK(result.column("Url") == Lines{server.url("/1?access_token=***"), server.url("/2?access_token=***")});
    CHECK(result.column("Body") == Lines{R"({"ID":1})", R"({"ID":2})"});
    CHECK_THAT(result.rows.at(1), Contains(R"({"Key":"Key","Value":"op-2"})"));
    CHECK(result.counts() == "0/0/0/2");
}
