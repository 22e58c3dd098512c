#include <catch2/catch.hpp>
#include <random>

#include "support/charset.hpp"
#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/instant.hpp"
#include "support/spool.hpp"
#include "support/text.hpp"

using namespace epc;

TEST_CASE("a timestamp is written back in its own notation") {
    const std::string text = GENERATE("2026-10-23T09:15:00Z", "2026-10-23T09:15:00.1234567Z", "2026-10-23 09:15:00.100",
                                      "2026-10-23T00:15:00+02:00", "2026-10-23T23:15-0530", "2026-10-23",
                                      "0001-01-01T00:00:00", "9999-12-31T23:59:59.9999999Z");
    IsoNotation notation;
    const auto instant = parseIso(text, &notation);
    REQUIRE(instant);
    CHECK(formatIso(*instant, notation) == text);
}

TEST_CASE("timestamps compare as instants, to the last digit") {
    CHECK(parseIso("2026-10-23T11:15:00+02:00") == parseIso("2026-10-23T09:15:00.000"));
    CHECK(*parseIso("2026-10-23T09:15:00.1234567Z") > *parseIso("2026-10-23T09:15:00.1234566Z"));
    CHECK(parseIso("1970-01-02")->seconds == 86400);
    CHECK(Instant{10, 100}.plus(-0.5) == Instant{9, 500'000'100});
}

TEST_CASE("what isn't a timestamp is refused") {
    CHECK_FALSE(parseIso(GENERATE("", "2026", "2026-02-30", "2026-10-23T25:00", "2026-10-23T09:15:00.", "23.10.2026",
                                  "2026-10-23T09:15:00Zulu", "2026-10-23x09:15")));
}

TEST_CASE("HTTP dates are read in all three forms") {
    const char* text =
        GENERATE("Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994");
    CHECK(parseHttpDate(text) == parseIso("1994-11-06T08:49:37Z"));
    CHECK_FALSE(parseHttpDate("soon"));
}

TEST_CASE("a character may be split between pieces") {
    Decoder decoder("UTF-16");
    std::string out;
    decoder.decode(std::string_view("n\0\x48", 3), out);
    CHECK_THROWS_AS(decoder.finish(out), Error);
    decoder.decode("\x01", out);
    CHECK(out == "nň");
    CHECK_THROWS_AS(Decoder("utf-8//IGNORE"), Error);
}

TEST_CASE("Base64 has no line breaks and reads back") {
    const std::string bytes(GENERATE(0U, 1U, 2U, 3U, 1000U), '\xFB');
    CHECK(toBase64(bytes).find('\n') == std::string::npos);
    CHECK(fromBase64(toBase64(bytes)) == bytes);
    CHECK_THROWS_AS(fromBase64("a=b="), Error);
}

TEST_CASE("a spool gives back any stretch, whether its bytes compress, don't, or stop doing so") {
    std::mt19937 random(GENERATE(1U, 2U));
    constexpr size_t start = SpoolFile::plainStart;
    constexpr size_t end = start + 2'000'000;
    const size_t repetitive = GENERATE_COPY(size_t{0}, start + 100'000, start + 700'000, size_t{end});
    std::string expected;
    while (expected.size() < end) {
        const bool repeats = expected.size() < repetitive || expected.size() > end - 500'000;
        append(expected, repeats ? R"({"name":"a customer","note":"the same as ever","number":)" : "",
               repeats ? random() % 100 : random());
    }
    Spool spool;
    spool.allowInMemory(random() % start);
    std::string scratch;
    while (spool.size() < expected.size()) {
        spool.append(std::string_view(expected).substr(spool.size(), random() % 100'000));
        const size_t offset = spool.size() - random() % std::min<size_t>(spool.size() + 1, 1'000'000);
        const size_t limit = random() % 2 == 0 ? random() % 100 : random() % 300'000;
        CHECK((spool.read(offset, limit, scratch) ==
               std::string_view(expected).substr(0, spool.size()).substr(offset, limit)));
    }
    CHECK((spool.whole(scratch) == expected));
    CHECK((spool.file()->plainBytesAt(start) > 0) == (repetitive == 0));
    CHECK((spool.file()->plainBytesAt(spool.file()->size() - 1) > 0) == (repetitive < end));
}

TEST_CASE("append takes numbers and parts of its own target, with room to spare or without") {
    std::string text = "fifteen letters";
    text.reserve(GENERATE(0U, 100U));
    append(text, ' ', std::string_view(text).substr(8), "", -12, ", ", 0.5, std::string_view());
    CHECK(text == "fifteen letters letters-12, 0.5");
}

TEST_CASE("a spool gives back what it took, from memory and from its file") {
    Spool spool;
    std::string expected;
    for (int i = 0; i < 200000; ++i) {
        spool.append(std::to_string(i));
        expected += std::to_string(i);
    }
    std::string seen;
    spool.forEachPiece([&](std::string_view piece) { seen += piece; });
    CHECK_FALSE(spool.inMemory());
    CHECK((seen == expected));
}
