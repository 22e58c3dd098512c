#include "support/json.hpp"

#include <catch2/catch.hpp>

#include "support/json_writer.hpp"

using namespace epc;

TEST_CASE("numbers keep their digits and members their order") {
    const json::Document document(R"({"z": 19.90, "a": 123456789012345678901234, "m": [1E400, -0.0 ], "e": {} })");
    std::string seen;
    for (const json::Value& member : *document) {
        append(seen, member.key, '=', member.raw, ';');
    }
    CHECK(seen == "z=19.90;a=123456789012345678901234;m=[1E400, -0.0 ];e={};");
    CHECK(document["m"].element(1)->raw == "-0.0");
    CHECK(document["missing"].isNull());
}

TEST_CASE("a scalar can be the whole text") {
    const std::string text = GENERATE("1", "-2.50", "\"a b\"", "true", "null", "\"\"");
    CHECK(json::Document(" " + text + "\n")->raw == text);
}

TEST_CASE("invalid JSON is refused") {
    const std::string text =
        GENERATE("", " ", "[1,,2]", "[1,]", "[,]", "{,}", R"({"a":1,})", R"({"a"})", R"({"a":})", R"({"a":"b":1})",
                 R"(["a":1])", "[01]", "[1.]", "[-]", "[1e]", "[tru]", "[truex]", "nul", "1 2", "[] []", "{} {}", "[[]",
                 "[[1]", R"({"a":{"b":1})", R"({"a":[1})", "[]]", "[}", R"("\x")", R"("\u12")", R"({"\q":1})", "\"a",
                 "\"a\nb\"", "\"\xFF\"", "{a:1}", "[1 2]", R"("a"b)", R"(["a"b])", "[NaN]", "{", "[", "]", ":", "[1}]");
    CAPTURE(text);
    CHECK_THROWS_AS(json::Document(text), SyntaxError);
    CHECK_THROWS_AS(json::validate(text), SyntaxError);
}

TEST_CASE("an error has the place of the fault") {
    const auto [text, offset] = GENERATE(table<std::string, size_t>(
        {{R"({"a":1 "b":2})", 7}, {R"({"a":oops})", 5}, {R"({"a":1,})", 7}, {"[\"a\nb\"]", 3}, {"[\"\xFF\"]", 2}}));
    try {
        json::validate(text);
        FAIL("accepted " << text);
    } catch (const SyntaxError& error) {
        CHECK(error.offset == offset);
    }
}

TEST_CASE("nesting is limited") {
    CHECK_NOTHROW(json::validate(std::string(256, '[') + std::string(256, ']')));
    CHECK_THROWS_WITH(json::validate(std::string(100000, '[') + std::string(100000, ']')), Catch::Contains("MaxDepth"));
}

TEST_CASE("escapes are undone in keys and strings") {
    const json::Document document(R"({"a\"\u00e9": "\ud83d\ude00\t\/\\ \ud800!"})");
    CHECK(document["a\"é"].text() == "😀\t/\\ \uFFFD!");
}

TEST_CASE("any text survives quoting") {
    std::string text = "é😀 and a run that is longer than one block";
    for (char c = 0; c < 127; ++c) {
        text += c;
    }
    CHECK(json::Document(json::quote(text))->text() == text);
}

TEST_CASE("JSON is put on one line without touching its strings") {
    std::string out;
    json::appendOnOneLine(out, "{\r\n \"a b\": [1.50,\n 2]\n}\n");
    CHECK(out == R"({"a b":[1.50,2]})");
}
