#include "expression/json_path.hpp"

#include <fcntl.h>

#include <catch2/catch.hpp>

#include "repeat.hpp"
#include "support/file.hpp"
#include "support/json_writer.hpp"

using namespace epc;
using Catch::Contains;
using expression::JsonPath;
using expression::JsonPathCondition;

namespace {

std::string selected(const std::string& path, std::string_view text) {
    const json::Document document(text);
    std::vector<const json::Value*> matches{&json::null()};
    JsonPath(path).select(*document, matches);
    json::Array array;
    for (const json::Value* match : matches) {
        array.raw(match->raw);
    }
    return array.str();
}

bool patternMatches(const std::string& pattern, const std::string& text) {
    return JsonPathCondition("match($[0], $[1])").test(*json::Document(json::Array().text(text).text(pattern).str()));
}

std::string compact(std::string_view text) {
    std::string out;
    json::appendOnOneLine(out, concat("[\n", text, ']'));
    return out;
}

}  // namespace

// The three extra forms make none of the suite's invalid selectors valid, so there are no exceptions to list.
TEST_CASE("the JSONPath compliance test suite passes", "[.compliance]") {
    const char* folder = std::getenv("EPC_TEST_DATA");
    if (folder == nullptr) {
        WARN("EPC_TEST_DATA isn't set");
        return;
    }
    const json::Document suite(File(concat(folder, "/jsonpath-cts/cts.json"), O_RDONLY).readAll());
    REQUIRE(suite["tests"].size > 0);
    for (const json::Value& test : suite["tests"]) {
        const std::string selector = test["selector"].text();
        INFO(test["name"].text() << ": " << selector);
        if (test["invalid_selector"].isTrue()) {
            CHECK_THROWS_AS(JsonPath(selector), SyntaxError);
            continue;
        }
        std::vector<std::string> allowed{compact(test["result"].raw)};
        for (const json::Value& result : test["results"]) {
            allowed.push_back(compact(result.raw));
        }
        CHECK_THAT(allowed, Catch::VectorContains(compact(selected(selector, test["document"].raw))));
    }
}

TEST_CASE("each kind of selector selects") {
    const auto [path, expected] = GENERATE(table<std::string, std::string>({
        {"$.current-status", R"(["done"])"},
        {"$.@STATUS", "[7]"},
        {"@STATUS", "[7]"},
        {"key", "[[1,2,3,4]]"},
        {"key[-1]", "[4]"},
        {"$['key'][3:0:-2]", "[4,2]"},
        {"$.key[0,9,0]", "[1,1]"},
        {"$..id", "[1,2]"},
        {"$.o.*", R"([1,{"id":2}])"},
        {"$.key[?@ > $.o.id && !(@ == 3)]", "[2,4]"},
        {"$[?length(@) == 4 && count(@.*) == 0]", R"(["done"])"},
        {"$[?search(@, 'on') || value(@.in.*) == 2]", R"(["done",{"id":1,"in":{"id":2}}])"},
        {"$.missing.deeper", "[]"},
    }));
    CHECK(selected(path, R"({"current-status":"done","@STATUS":7,"key":[1,2,3,4],"o":{"id":1,"in":{"id":2}}})") ==
          expected);
}

TEST_CASE("a faulty path is refused at its fault") {
    const auto [path, offset] = GENERATE(table<std::string, size_t>(
        {{"", 0}, {"@.a", 0}, {"$.a b", 3}, {"$.a[01]", 4}, {"$['a", 2}, {"$[?@.* == 1]", 3}, {"$[?size(@) > 1]", 3}}));
    try {
        selected(path, "1");
        FAIL(path);
    } catch (const SyntaxError& error) {
        CHECK(error.offset == offset);
    }
}

TEST_CASE("filters compare numbers exactly") {
    CHECK(selected("$[?@ == 123456789012345678901234]", "[123456789012345678901235,1.23456789012345678901234e23]") ==
          "[1.23456789012345678901234e23]");
    CHECK(selected("$[?@ > 1e999999998]", "[1e999999999,9e999999997,-1e999999999]") == "[1e999999999]");
    CHECK(selected("$[?@ == 0]", "[-0.0,0e5,1e-999]") == "[-0.0,0e5]");
    CHECK(selected("$[?@ < -0.05]", "[-0.050,-5.1e-2,-0.049]") == "[-5.1e-2]");
    CHECK_THROWS_WITH(selected("$[?@ > 1]", "[1e99999999999999999999]"), Contains("limit of 18 digits"));
}

TEST_CASE("patterns are I-Regexp, and others match nothing") {
    CHECK(patternMatches("(a|b){02,3}[-x-z\\]]\\p{Lu}?", "ab]Ž"));
    CHECK(patternMatches("[^a-]\\.", "é."));
    CHECK_FALSE(patternMatches("a.b", "a\rb"));
    for (const char* pattern : {"\\w", "(?i)a", "a+?", "[[:alpha:]]", "\\p{Latin}", "(a", "a)", "a{,1}", "[z-a]|a"}) {
        INFO(pattern);
        CHECK_FALSE(patternMatches(pattern, "a"));
    }
}

TEST_CASE("a condition is tested on the root") {
    const JsonPathCondition condition("$.poll_weather.iteration < $.maxPolls");
    CHECK(condition.test(*json::Document(R"({"poll_weather": {"iteration": 2}, "maxPolls": 3})")));
    CHECK_FALSE(condition.test(*json::Document(R"({"poll_weather": {"iteration": 3}, "maxPolls": 3})")));
    CHECK(JsonPathCondition(" $.b[?@.x == $['c']] && (@.a || $.b || $..d) ").rootNames() ==
          std::vector<std::string>{"a", "b", "c"});
    CHECK_THROWS_AS(JsonPathCondition("$.a = 1"), SyntaxError);
    CHECK_THROWS_AS(JsonPathCondition(""), SyntaxError);
}

TEST_CASE("the work limit lets a large document through") {
    const std::string large = "[" + repeat(R"({"a":{"b":1}},)", 200'000) + R"({"a":{"b":2}}])";
    CHECK(selected("$..[?@.b == $[-1].a.b && count($..*) > 1].b", large) == "[2]");
}

TEST_CASE("hostile paths end in a result or a refusal") {
    const std::string deep = repeat("[", 250) + repeat("]", 250);
    CHECK_THROWS_WITH(selected("$" + repeat("..*", 8), deep), Contains("work limit"));
    CHECK_THROWS_WITH(selected("$" + repeat("[0,0]", 100), deep), Contains("work limit"));
    CHECK_THROWS_WITH(selected("$" + repeat("..[?@", 20) + repeat("]", 20), deep), Contains("work limit"));
    CHECK(selected("$" + repeat(".a", 100'000), deep) == "[]");
    CHECK(selected("$[?" + repeat("@.a || ", 50'000) + "@]", "[1]") == "[1]");
    for (const char* opening : {"(", "!(", "@[?", "length("}) {
        CHECK_THROWS_WITH(JsonPath("$[?" + repeat(opening, 100'000)), Contains("limit of 256"));
    }
    CHECK_FALSE(patternMatches("(a*)*(a|aa)+b", repeat("a", 100'000)));
    CHECK_THROWS_WITH(patternMatches(".*a.{1000}", repeat("ab", 500'000)), Contains("work limit"));
    CHECK_THROWS_WITH(patternMatches("a{99999999999}", "a"), Contains("1000 repeats"));
    CHECK_THROWS_WITH(JsonPath("$[?match(@, '(a{1000}){1000}')]"), Contains("1000 repeats"));
}
