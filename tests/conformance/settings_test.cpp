#include "host.hpp"

using namespace epc;
using namespace epc::test;

TEST_CASE("a wrong step is refused with the path and the nearest name") {
    const auto [step, message] = GENERATE(table<std::string, std::string>({
        {R"("Timout":5)", R"(Step.Timout: unknown key; did you mean "Timeout"?)"},
        {R"("ErrorHandling":{"Functional":{"retrynumber":1}})",
         R"(Step.ErrorHandling.Functional.retrynumber: unknown key; did you mean "RetryNumber"?)"},
        {R"("RequestType":"psot")", R"(did you mean "post"?)"},
        {R"("Timeout":"5")", "Step.Timeout: must be a number from 0.001"},
        {R"("Timeout":0)", "Step.Timeout: must be a number from 0.001"},
        {R"("Concurrency":1025)", "Step.Concurrency: must be a whole number from 1 to 1024, not 1025"},
        {R"("Concurrency":1.5)", "must be a whole number"},
        {R"("Concurrency":1e999)", "must be a whole number"},
        {R"("OutputFormat":4)", "Step.OutputFormat: must be one of Base64, Text, JSON or 1 to 3"},
        {R"("OutputEncoding":"klingon")", "Step.OutputEncoding"},
        {R"("Timeout":1,"Timeout":2)", "given twice"},
        {R"("Headers":[{"value":"x"}])", "Step.Headers[0].key: is missing"},
        {R"("Headers":[{"key":"A B","value":"x"}])", "isn't a header's name"},
        {R"("Headers":[{"key":"A","value":"x\r\nB: y"}])", "Step.Headers[0].value"},
        {R"("Headers":[{"key":"content-length","value":"1"}])", "the connector sets content-length itself"},
        {R"("RequestType":"get","Data":"{}")", "a GET has no body"},
        {R"("Batch":{"MaxRows":2})", "only for bulk"},
        {R"("Limit":5)", "only for RequestType getnewdata"},
        {R"("Emit":"records","RecordsPath":"$[")", "Step.RecordsPath: line 1, column"},
        {R"("Path":"https://elsewhere.example/")", "can't be a URL itself"},
    }));
    CHECK_THAT(refusalOf({.step = step}), Contains(message));
}

TEST_CASE("null means absent, and names of values take any letter case") {
    CHECK(
        refusalOf(
            {.step =
                 R"("RequestType":"GET","Data":null,"Timeout":null,"Limit":null,"OutputFormat":"json","Batch":null)"}) ==
        "accepted");
}

TEST_CASE("a wrong endpoint is refused without showing what might be a secret") {
    const auto [url, endpoint, message] = GENERATE(table<std::string, std::string, std::string>({
        {"ftp://example.test/", "", "Endpoint.Url: a URL must start with http:// or https://"},
        {"example.test", "", "a URL must start with"},
        {"http://example.test:99999/", "", "port"},
        {"http://me:hunter2@example.test/", "", "must not hold credentials"},
        {"", R"("Auth":{"Type":"header","Secret":"s"})", "Endpoint.Auth.Name: is needed for Type header"},
        {"", R"("Auth":{"Type":"bearer","Secret":{"get":"s"}})", "names no secret for post"},
        {"", R"("Auth":"hunter2")", "Endpoint.Auth: must be an object"},
        {"", R"("Proxy":"socks5://me:hunter2@127.0.0.1")", "Endpoint.Proxy"},
    }));
    CHECK_THAT(refusalOf({.url = url, .endpoint = endpoint}), Contains(message) && !Contains("hunter2"));
}

TEST_CASE("each limit refuses by name, and the host can move it") {
    const auto limit = [](std::string_view name, int value) {
        return concat(R"("Limits":{")", name, "\":", value, '}');
    };
    const std::string longStep = concat(R"("Data":"\")", std::string(4 << 20, 'x'), R"(\"")");
    CHECK_THAT(refusalOf({.step = longStep}), Contains("4194304 bytes (MaxStepBytes)"));
    CHECK(refusalOf({.step = longStep, .host = limit("MaxStepBytes", 5 << 20)}) == "accepted");

    Server server({reply(200, "[[[" + std::string(2000, ' ') + "]]]", "X-Long: " + std::string(500, 'x') + "\r\n")});
    const auto errorWith = [&](const std::string& host, const std::string& step) {
        return run({.step = step, .url = server.url(), .rows = R"({"A":[[1]]})", .host = host}).error();
    };
    CHECK_THAT(errorWith(limit("MaxRowBytes", 5), ""), Contains("5 bytes (MaxRowBytes)"));
    CHECK_THAT(errorWith(limit("MaxDepth", 2), ""), Contains("(MaxDepth)"));
    CHECK_THAT(errorWith(limit("MaxHeaderBytes", 400), ""), Contains("400 bytes (MaxHeaderBytes)"));
    CHECK_THAT(errorWith(limit("MaxResponseBytes", 1000), ""), Contains("1000 bytes (MaxResponseBytes)"));
    CHECK_THAT(errorWith(limit("MaxParsedBytes", 1000), R"("OutputFormat":3)"),
               Contains("1000 bytes (MaxParsedBytes)"));
    CHECK(errorWith(limit("MaxParsedBytes", 1000), "") == "null");
}

TEST_CASE("each request type sends its method") {
    const auto [type, method, body] =
        GENERATE(table<std::string, std::string, std::string>({{"post", "POST", R"({"ID":1})"},
                                                               {"put", "PUT", R"({"ID":1})"},
                                                               {"patch", "PATCH", R"({"ID":1})"},
                                                               {"get", "GET", ""},
                                                               {"delete", "DELETE", ""}}));
    Server server;
    run({.step = concat(R"("RequestType":")", type, '"'), .url = server.url(), .rows = numberedRows(1)});
    CHECK(server.requests().at(0).method == method);
    CHECK(server.bodies() == Lines{body});
}
