#include <catch2/catch.hpp>

#include "harness.hpp"

using namespace epc;
using namespace epc::sim::platform;
using namespace epc::sim::platform::test;
using Catch::Contains;

namespace {

const std::string items = "/api/endpoint/acme/shop/items";
const std::string rawPost = "POST " + items + " HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}";

struct Faulty {
    explicit Faulty(std::string_view rules)
        : platform({.directory = folder.path, .faults = json::Document(concat("{\"Rules\": [", rules, "]}"))}) {}

    Folder folder;
    Platform platform;
    Client client{platform.url()};
};

}  // namespace

TEST_CASE("Rules hit the requests that they count out, and the first one applies") {
    Faulty faulty(R"({"Method": "post", "Path": "*/items", "Skip": 1, "Every": 2, "Count": 2, "Status": 503},
                     {"Method": "POST", "Path": "/api/*/shop/*", "Skip": 2, "Count": 2, "Status": 500})");
    std::vector<int> statuses;
    while (statuses.size() < 7) {
        statuses.push_back(faulty.client.post(items, "{}").status);
        CHECK(faulty.client.post("/api/endpoint/acme/sales/other", "{}").status == 201);
    }
    CHECK(statuses == std::vector{201, 201, 503, 500, 503, 201, 201});
    CHECK(faulty.client.list(items).size() == 4);
}

TEST_CASE("A scripted answer has its headers and body") {
    Faulty faulty(R"({"Path": "/busy", "Status": 429, "Body": "slow down",
                      "Headers": [{"key": "Retry-After", "value": "3"}, {"key": "Date", "value": "never"}]},
                     {"Method": "POST", "Status": 502, "Store": true, "Body": {"n": 1.50}})");
    const Answer busy = faulty.client.get("/busy");
    CHECK(busy.status == 429);
    CHECK(busy.body == "slow down");
    CHECK(busy.headers.at("Retry-After") == "3");
    CHECK(busy.headers.at("Date") == "never");
    CHECK(faulty.client.post(items, "{}").body == R"({"n": 1.50})");
    CHECK(faulty.client.list(items).size() == 1);
}

TEST_CASE("A connection can break before, after or in the middle of the answer") {
    Faulty faulty(R"({"Method": "POST", "Count": 1, "Connection": "reset"},
                     {"Method": "POST", "Count": 2, "Connection": "lost-answer"},
                     {"Method": "POST", "Count": 3, "Connection": "cut-body"})");
    CHECK_THROWS_WITH(RawClient(faulty.platform.url(), rawPost).receiveSome(), Contains("reset by peer"));
    CHECK(faulty.client.list(items).empty());
    CHECK(RawClient(faulty.platform.url(), rawPost).finish().empty());
    CHECK(faulty.client.list(items).size() == 1);
    const std::string cut = RawClient(faulty.platform.url(), rawPost).finish();
    CHECK_THAT(cut, Contains("Content-Length: 45\r\n") && Contains("\r\n\r\n{\"ID\":") && !Catch::EndsWith("}"));
}

TEST_CASE("A delay holds back one answer, not its record, other requests or the stop") {
    std::optional<Faulty> faulty(R"({"Method": "POST", "Delay": 86400})");
    RawClient delayed(faulty->platform.url(), rawPost);
    CHECK(eventually([&] { return faulty->client.list(items).size() == 1; }));
    faulty.reset();
    CHECK(delayed.receiveSome().empty());
}

TEST_CASE("A wrong rule is refused with its place") {
    const auto [rule, message] = GENERATE(table<std::string, std::string>({
        {R"({"Stats": 500})", R"(Faults.Rules[0].Stats: unknown key; did you mean "Status"?)"},
        {R"({"Path": "items", "Status": 500})", "Rules[0].Path: must start with"},
        {R"({"Count": 1})", "Rules[0]: has no effect"},
        {R"({"Body": "x"})", "Body: needs a Status"},
        {R"({"Headers": [{"key": "a b", "value": ""}]})", "Headers[0].key: isn't a header's name"},
        {R"({"Headers": [{"key": "content-length", "value": "1"}]})", "is set by the platform"},
        {R"({"Headers": [{"key": "a", "value": "b\nc"}]})", "can't hold a line break"},
    }));
    CHECK_THROWS_WITH(Faulty(rule), Contains(message));
}

TEST_CASE("The faults schema comes from the declared settings") {
    const json::Document schema(faultsSchema());
    CHECK(schema["properties"]["Rules"]["items"]["properties"]["Every"]["default"].raw == "1");
}
