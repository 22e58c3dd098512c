#include "input/relaxed_json.hpp"

#include <catch2/catch.hpp>

#include "support/file.hpp"
#include "support/text.hpp"

using namespace epc;
using Catch::Contains;
using sim::parseRelaxedJson;

TEST_CASE("a loop pasted from a web page is read") {
    const json::Document task = parseRelaxedJson(
        "\xEF\xBB\xBF"
        R"({    _type: "DO_WHILE",    _name: "watch",    _sequenceno: 2,    // Bound here, so that "$.most" resolves.
    _inputParams: {        most: "${workflow.input.most}"    },    _loopCondition: "$.watch.iteration < $.most",)"
        "\u00A0\u00A0_loopOver\u00A0:"
        R"( [        { _type: "SCRIPT_EXECUTION", url: "http://a/*b*/,]\"", rate /* a second */ : 2.50, }, /**/   ],})",
        "step.json");
    CHECK(task["_type"].text() == "DO_WHILE");
    CHECK(task["_inputParams"]["most"].text() == "${workflow.input.most}");
    REQUIRE(task["_loopOver"].size == 1);
    CHECK((*task["_loopOver"].element(0))["url"].text() == "http://a/*b*/,]\"");
    CHECK((*task["_loopOver"].element(0))["rate"].raw == "2.50");
}

TEST_CASE("UTF-16 is read by its byte order mark") {
    using namespace std::string_view_literals;
    CHECK(parseRelaxedJson("\xFF\xFE{\0\x48\x01:\0\x31\0}\0"sv, "f")["ň"].raw == "1");
    CHECK(parseRelaxedJson("\xFE\xFF\0[\0]"sv, "f")->isArray());
}

TEST_CASE("a fault is placed in the original text") {
    CHECK_THROWS_WITH(parseRelaxedJson("{a: 1,\n/* ň */ b: 2, c: nope}", "f"),
                      Catch::StartsWith("f, line 2, column 18: a value is expected"));
    CHECK_THROWS_WITH(parseRelaxedJson("{a: 1 /* x", "f"), "f, line 1, column 7: a comment isn't closed");
    for (const char* text :
         {"", "[,]", "{,}", "[1,,]", "{a:,}", "{a b: 1}", "[1/**/2]", "{a: 'x'}", "\"a\\", "[a: 1]"}) {
        CHECK_THROWS_WITH(parseRelaxedJson(text, "f"), Contains("f, line 1, column"));
    }
}

TEST_CASE("a file that is missing or too large is refused") {
    File file = File::temporary("/tmp");
    const std::string path = concat("/proc/self/fd/", file.descriptor());
    file.write("{a: 1}");
    CHECK(sim::readRelaxedJson(path)["a"].raw == "1");
    file.truncate((64 << 20) + 1);
    CHECK_THROWS_WITH(sim::readRelaxedJson(path), Contains("64 MiB"));
    CHECK_THROWS_AS(sim::readRelaxedJson(path + "/none"), Error);
}
