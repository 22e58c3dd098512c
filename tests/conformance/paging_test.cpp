// A call whose answer comes a page at a time.
#include "host.hpp"

using namespace epc;
using namespace epc::test;

namespace {

const std::string byLink = R"("RequestType": "get", "Paging": {"NextUrl": "link"})";

/// `more` are members of Paging, and end in a comma.
std::string byCursor(std::string_view more = "") {
    return concat(R"("RequestType": "get", "OutputFormat": "JSON", "Paging": {)", more,
                  R"json("Next": "json_path(SYS.RESPONSE_PAYLOAD, '$.next')", "Param": "after"})json");
}

Reply linkingTo(std::string_view url) {
    return reply(200, "[]", concat("Link: </first>; rel=\"first\", <", url, ">; rel=\"next\"\r\n"));
}

}  // namespace

TEST_CASE("the Link header is followed, with an output row for each page") {
    Server server({linkingTo("?page=2"), linkingTo("/v2/items?ids[]=1,2"), reply(200, "[]")});
    const Result result = run({.step = byLink, .url = server.url("/items")});
    CHECK(server.targets() == Lines{"/items", "/items?page=2", "/v2/items?ids%5B%5D=1,2"});
    CHECK(result.rows.size() == 3);
    CHECK(result.counts() == "1/0/0/0");
}

TEST_CASE("a next URL in the body is fetched with GET, and records can be output bare") {
    Server server({reply(200, R"({"items":[1,2],"next":"/p/2"})"), reply(200, R"({"items":[],"next":"3"})"),
                   reply(200, R"({"items":[3.50]})")});
    const Result result = run({.step = R"json("Emit": "records", "RecordsPath": "$.items",
                                   "Paging": {"NextUrl": "json_path(SYS.RESPONSE_PAYLOAD, '$.next')"})json",
                               .url = server.url("/search")});
    CHECK(server.targets() == Lines{"/search", "/p/2", "/p/3"});
    CHECK(server.requests().back().method == "GET");
    CHECK(server.bodies() == Lines{"{}", "", ""});
    CHECK(result.rows == Lines{"1", "2", "3.50"});
}

TEST_CASE("a cursor replaces its query parameter until it is null, missing or empty") {
    const std::string last = GENERATE(R"({"next":null})", "{}", R"({"next":""})");
    Server server(
        {reply(200, R"({"next":"a+b&c"})"), reply(200, R"({"next":123456789012345678901234})"), reply(200, last)});
    const Result result =
        run({.step = byCursor() + R"(, "QueryParams": [{"key": "after", "value": "0"}, {"key": "n", "value": "5"}])",
             .url = server.url()});
    CHECK(server.targets() == Lines{"/?after=0&n=5", "/?n=5&after=a%2Bb%26c", "/?n=5&after=123456789012345678901234"});
    CHECK(result.status() == "FinishedSuccess");
}

TEST_CASE("a cursor in the body is null on each row's first page, and each page has its own idempotency key") {
    Server server(
        [](const Request& request) { return reply(200, request.number % 2 == 1 ? R"({"next":[7]})" : "{}"); });
    run({.step = R"json("Data": "{\"id\": ${input.ID}, \"after\": #{next}}", "IdempotencyHeader": "Key",
                        "Paging": {"Next": "json_path(SYS.RESPONSE_PAYLOAD, '$.next')"})json",
         .url = server.url(),
         .rows = numberedRows(2)});
    CHECK(server.bodies() == Lines{R"({"id":1,"after":null})", R"({"id":1,"after":[7]})", R"({"id":2,"after":null})",
                                   R"({"id":2,"after":[7]})"});
    CHECK(server.requests().at(0).header("Key") != server.requests().at(1).header("Key"));
}

TEST_CASE("a last page that repeats its cursor") {
    Server server({reply(200, R"({"more":true,"next":"c"})"), reply(200, R"({"more":false,"next":"c"})")});
    SECTION("ends paging if While says so") {
        const std::string step = byCursor(R"json("While": "json_path(SYS.RESPONSE_PAYLOAD, '$.more')",)json");
        const Result result = run({.step = step, .url = server.url()});
        CHECK(result.status() == "FinishedSuccess");
        CHECK(result.rows.size() == 2);
    }
    SECTION("is an error otherwise") {
        const Result result = run({.step = byCursor(), .url = server.url()});
        CHECK_THAT(result.error(), Contains("after page 2") && Contains("has been seen already"));
        CHECK(result.rows.size() == 2);
    }
    CHECK(server.count() == 2);
}

TEST_CASE("links that lead in a circle are an error") {
    Server server({linkingTo("/b"), linkingTo("/a")});
    CHECK_THAT(run({.step = byLink, .url = server.url("/a")}).error(), Contains("has been seen already"));
    CHECK(server.count() == 2);
}

TEST_CASE("a server that ignores a page number is noticed, unless MaxPages bounds the run") {
    const std::string step = R"("RequestType": "get", "Paging": {"Next": "SYS.ITERATION + 1", "Param": "page")";
    Server server;
    CHECK_THAT(run({.step = step + "}", .url = server.url()}).error(), Contains("the last 10 pages are the same"));

    const Result bounded = run({.step = step + R"(, "MaxPages": 12})", .url = server.url()});
    CHECK(bounded.status() == "FinishedSuccess");
    CHECK(bounded.rows.size() == 12);
    CHECK(server.targets().back() == "/?page=12");
}

TEST_CASE("a page is retried alone, and one that fails for good rejects the row after the earlier pages") {
    Server server({linkingTo("/2"), reply(503), linkingTo("/3"), reply(404)});
    const Result result =
        run({.step = byLink + R"(, "ErrorHandling": {"Functional": {"RetryNumber": 1}})", .url = server.url()});
    CHECK(server.targets() == Lines{"/", "/2", "/2", "/3"});
    CHECK(result.rows.size() == 2);
    CHECK(result.counts() == "0/1/0/0");
    CHECK_THAT(result.error(), Contains("page 3: "));
}

TEST_CASE("concurrent rows keep their pages together and in order") {
    Server server([](const Request& request) {
        const std::string page = request.parameter("after").value_or("1");
        const std::string next = page == "1" ? "2" : page == "2" ? "3" : "null";
        return reply(200, concat(R"({"items":[)", request.path().substr(1), page, R"(],"next":)", next, '}'));
    });
    const Result result =
        run({.step = byCursor() +
                     R"(, "Path": "/${input.ID}", "Concurrency": 3, "Emit": "records", "RecordsPath": "items")",
             .url = server.url(),
             .rows = numberedRows(3)});
    CHECK(result.rows == Lines{"11", "12", "13", "21", "22", "23", "31", "32", "33"});
}

TEST_CASE("a page on another origin gets no credential, and the next one at home does") {
    const std::string type = GENERATE("bearer", "query");
    std::string backHome;
    Server other([&](const Request&) { return linkingTo(backHome); });
    Server home({linkingTo(other.url("/2")), reply(200, "[]")});
    backHome = home.url("/3");
    run({.step = byLink + R"(, "Headers": [{"key": "X-Step", "value": "private"}])",
         .url = home.url(),
         .endpoint = concat(R"("Auth": {"Secret": "token", "Type": ")", type, "\"}"),
         .secrets = {{"token", "s3cret"}}});
    CHECK_THAT(other.requests().at(0).head, !Contains("s3cret") && !Contains("private"));
    CHECK_THAT(home.requests().at(1).head, Contains("s3cret") && Contains("private"));
}

TEST_CASE("paging settings that can't work are refused") {
    const auto [paging, cause] = GENERATE(table<std::string, std::string>({
        {"{}", "needs either NextUrl or Next"},
        {R"({"Next": "1"})", "needs Param, or #{next}"},
        {R"({"NextUrl": "link", "Param": "p"})", "is only for Next"},
        {R"({"Next": "1 +", "Param": "p"})", "Step.Paging.Next"},
        {R"({"NextUrl": "link"})", "names no secret for get"},
    }));
    CHECK_THAT(refusalOf({.step = R"("Paging": )" + paging,
                          .endpoint = R"("Auth": {"Type": "bearer", "Secret": {"post": "token"}})"}),
               Contains(cause));
}
