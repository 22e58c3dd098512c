// SuccessCondition on real answers, and conditions that are parameters.
#include "host.hpp"

using namespace epc;
using namespace epc::test;

namespace {

std::string succeedsIf(std::string_view condition) {
    return R"("SuccessCondition": )" + json::quote(condition);
}

}  // namespace

TEST_CASE("a condition reads the status, the body, the headers and each kind of placeholder") {
    const std::string condition =
        GENERATE("SYS.RESPONSE_STATUS >= 200 AND SYS.RESPONSE_STATUS < 300",
                 "CAST(json_path(SYS.RESPONSE_PAYLOAD_JSON, '$.key') AS String) = 'a${input.ID}'",
                 "CAST(json_path(SYS.RESPONSE_PAYLOAD_JSON, '$.emp.ID') AS JSON_TEXT) = 123456789012345678901234",
                 "CAST(json_path(SYS.RESPONSE_PAYLOAD, '$.name') AS String) != 'My_Project'",
                 "json_path(SYS.RESPONSE_PAYLOAD, '$.@STATUS')", "json_path(SYS.RESPONSE_HEADERS_JSON, '$.x-job') = 7",
                 "${#Region} = 'EU' AND SYS.ITERATION = 1");
    Server server({reply(200, R"({"key":"a1","emp":{"ID":123456789012345678901234},"name":"x","@STATUS":true})",
                         "X-Job: 7\r\n")});
    Job job{.step = succeedsIf(condition),
            .url = server.url(),
            .rows = numberedRows(1),
            .host = R"("Variables": {"Region": "EU"})"};
    CHECK(run(job).counts() == "1/0/0/0");
    job.step = succeedsIf("NOT (" + condition + ")");
    CHECK(run(job).counts() == "0/1/0/0");
}

TEST_CASE("a condition can make a success of a failing status") {
    Server server({reply(409, "{}")});
    const Result result = run({.step = succeedsIf("SYS.RESPONSE_STATUS IN (201, 409)"), .url = server.url()});
    CHECK(result.column("StatusCode") == Lines{"409"});
    CHECK(result.status() == "FinishedSuccess");
}

TEST_CASE("a condition that is false or can't be decided rejects the row, and shows what it read") {
    const auto [body, shown] = GENERATE(table<std::string, std::string>({
        {R"({"ok":"no"})", "is false: json_path(SYS.RESPONSE_PAYLOAD, '$.ok') = 'no'"},
        {"{}", "json_path(SYS.RESPONSE_PAYLOAD, '$.ok') = NULL"},
        {"<html>", "the body isn't JSON"},
    }));
    Server server({reply(200, body)});
    const Result result =
        run({.step = succeedsIf("json_path(SYS.RESPONSE_PAYLOAD, '$.ok') = 'yes'"), .url = server.url()});
    CHECK(result.counts() == "0/1/0/0");
    CHECK(result.rejects.at(0).kind == "functional");
    CHECK_THAT(result.error(), Contains(shown));
}

TEST_CASE("a faulty condition is refused with its place") {
    CHECK_THAT(refusalOf({.step = succeedsIf("SYS.RESPONSE_STATUS = = 200")}),
               Contains("Step.SuccessCondition") && Contains("column 23"));
    CHECK_THAT(refusalOf({.step = succeedsIf("#{id} = 1")}), Contains("no expression of that name"));
    CHECK_THAT(refusalOf({.step = succeedsIf("${ok}"), .start = R"("Parameters": {"ok": "1 ="})"}),
               Contains("Parameters.ok"));
}

TEST_CASE("each run of a handle uses its own value of a condition that is a parameter") {
    Server server;
    Job job{.step = succeedsIf("${ok}") + R"(, "Parameters": {"ok": "SYS.RESPONSE_STATUS = 200"})",
            .url = server.url()};
    Handle handle(job);
    CHECK(handle.run(job).counts() == "1/0/0/0");
    CHECK(handle.run({.start = R"("Parameters": {"ok": "SYS.RESPONSE_STATUS = 201"})"}).counts() == "0/1/0/0");
    CHECK(handle.run(job).counts() == "1/0/0/0");
}

TEST_CASE("a polling condition that is a parameter with no default is checked when a run starts") {
    const std::string declared = GENERATE("", R"("Parameters": {"until": null},)");
    const std::string placeholder = GENERATE("${until}", "${until?}");
    Server server({reply(202), reply(202), reply(200)});
    Job job{.step = declared + R"("Polling": {"Request": {}, "Condition": ")" + placeholder + "\"}",
            .url = server.url()};
    CHECK_NOTHROW(Handle(job));
    CHECK_THAT(refusalOf(job), Contains("Step.Polling.Condition") && Contains("\"until\" has no default"));

    job.start = R"("Parameters": {"until": "json_path(SYS.RESPONSE_PAYLOAD, '$.busy') = true"})";
    CHECK_THAT(refusalOf(job), Contains("Step.SuccessCondition: is needed"));

    job.start = R"("Parameters": {"until": "SYS.RESPONSE_STATUS = 202"})";
    CHECK(run(job).column("StatusCode") == Lines{"200"});
    CHECK(server.count() == 3);
}
