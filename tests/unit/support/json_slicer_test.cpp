#include "support/json_slicer.hpp"

#include <catch2/catch.hpp>
#include <random>

#include "support/text.hpp"

using namespace epc;

namespace {

using Texts = std::vector<std::string>;

Texts wrappedSlices(std::string_view text, size_t deepestCut) {
    Spool spool;
    spool.append(text);
    Texts slices;
    for (json::Slicer slicer(spool, deepestCut, 1); slicer.next();) {
        slices.emplace_back(slicer.wrapped().text);
    }
    return slices;
}

bool isValid(std::string_view text) try {
    json::validate(text);
    return true;
} catch (const SyntaxError&) {
    return false;
}

template <size_t count>
const char* oneOf(std::mt19937& chance, const char* const (&choices)[count]) {
    return choices[chance() % count];
}

std::string randomJson(std::mt19937& chance, int depth) {
    const std::string blank = oneOf(chance, {"", "", "", " ", "\n "});
    if (depth == 0 || chance() % 4 == 0) {
        return blank + oneOf(chance, {"1", "-2.50", "null", R"("")", R"("a,b")", R"("],\"[\\")", R"("é{")"}) + blank;
    }
    const bool isObject = chance() % 2 == 0;
    std::string text = blank + (isObject ? '{' : '[');
    for (size_t index = 0, count = chance() % 5; index < count; ++index) {
        text += index == 0 ? "" : ",";
        text += isObject ? oneOf(chance, {R"("a":)", R"( "[,\"" :)", R"("":)"}) : "";
        text += randomJson(chance, depth - 1);
    }
    return text + blank + (isObject ? '}' : ']') + blank;
}

}  // namespace

TEST_CASE("a slice is wrapped in the brackets and names that were open at its ends") {
    const std::string text = R"({"n":0,"a":[{"x":100,"y":200},"3,33333"]})";
    CHECK(wrappedSlices(text, 1) == Texts{R"({"n":0})", R"({"a":[{"x":100,"y":200},"3,33333"]})"});
    CHECK(wrappedSlices(text, 2) == Texts{R"({"n":0})", R"({"a":[{"x":100,"y":200}]})", R"({"a":["3,33333"]})"});
    CHECK(wrappedSlices(text, 3).at(1) == R"({"a":[{"x":100}]})");
    CHECK(wrappedSlices(" \n", 1).empty());
}

TEST_CASE("a text is valid just if all its slices are, and they join up to it") {
    std::mt19937 chance(1);
    int invalid = 0;
    int cuts = 0;
    for (size_t round = 0; round < 20'000; ++round) {
        std::string text = randomJson(chance, 4);
        if (round % 2 == 0) {
            const size_t at = chance() % text.size();
            const size_t erased = chance() % 3;
            text.replace(at, erased, oneOf(chance, {"", ",", ",", " ,", "[", "]", "{", "}", "\"", "\\", ":"}));
        }
        Spool spool;
        spool.append(text);
        std::string joined;
        bool allValid = !trim(text).empty();
        for (json::Slicer slicer(spool, 1 + round % 5, 1); slicer.next(); ++cuts) {
            allValid = allValid && isValid(slicer.wrapped().text);
            append(joined, joined.empty() ? "" : ",", slicer.text());
        }
        invalid += allValid ? 0 : 1;
        if (allValid != isValid(text) || joined != trim(text)) {
            FAIL(text);
        }
    }
    CHECK(invalid > 5000);
    CHECK(cuts > 60'000);
}

TEST_CASE("a long name isn't repeated for every short slice") {
    std::string text = "{\"" + std::string(1000, 'n') + "\":[0";
    for (int index = 0; index < 5000; ++index) {
        text += ",0";
    }
    CHECK(wrappedSlices(text + "]}", 2).size() <= 11);
}
