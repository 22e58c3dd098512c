#include "host.hpp"
#include "support/digest.hpp"

using namespace epc;
using namespace epc::test;
using namespace std::string_literals;

namespace {

Result answerWith(const std::string& step, const Reply& answer) {
    Server server({answer});
    return run({.step = R"("RequestType":"get",)" + step, .url = server.url()});
}

std::string typed(std::string_view type) {
    return concat("Content-Type: ", type, "\r\n");
}

const std::string asText = R"("OutputFormat":"Text")";
const std::string asJson = R"("OutputFormat":"JSON")";

}  // namespace

TEST_CASE("JSON output keeps digits and order, on one line") {
    const std::string row = R"({"Ref":9223372036854775809,"Net":40.10,"A":1})";
    Server echo([](const Request& request) { return reply(200, "\n" + request.body + "\r\n"); });
    CHECK(run({.step = asJson, .url = echo.url(), .rows = row}).column("ContentJSON") == Lines{row});
    CHECK(answerWith(asJson, reply(200, "{\n \"a b\": [1.0,\r\n 2]\n}")).column("ContentJSON") ==
          Lines{R"({"a b":[1.0,2]})"});
    CHECK(answerWith(asJson, reply(200, "\xEF\xBB\xBF 19.90")).column("ContentJSON") == Lines{"19.90"});
}

TEST_CASE("text is decoded by OutputEncoding, else by the answer's charset, else as UTF-8") {
    CHECK(answerWith(asJson, reply(200, "{\"city\":\"Plze\xF2\"}", typed("application/json; charset=windows-1250")))
              .column("ContentJSON") == Lines{R"({"city":"Plzeň"})"});
    const auto [setting, type, body] = GENERATE(table<std::string, std::string, std::string>({
        {"null", "text/plain", "ň"},
        {"null", "text/plain", "\xEF\xBB\xBFň"},
        {"null", "text/plain; x=\"a;charset=b\"; Charset=\"ISO-8859-2\"", "\xF2"},
        {R"("Windows-1250")", "text/plain; charset=utf-8", "\xF2"},
        {R"("utf-16")", "text/plain", "\x48\x01"},
        {R"("UTF-16")", "text/plain", "\xFF\xFE\x48\x01"},
        {R"("utf-16BE")", "text/plain", "\xFE\xFF\x01\x48"},
        {R"("Unicode")", "text/plain", "\x48\x01"},
        {R"("utf-32")", "text/plain", "\x48\x01\0\0"s},
    }));
    CHECK(answerWith(asText + R"(,"OutputEncoding":)" + setting, reply(200, body, typed(type))).column("ContentText") ==
          Lines{"ň"});
}

TEST_CASE("an empty body is delivered") {
    const Reply empty = GENERATE(reply(200, "", typed("application/json")), Reply{"HTTP/1.1 204 No Content\r\n\r\n"},
                                 reply(200, "", "Content-Encoding: gzip\r\n"));
    CHECK_THAT(answerWith(R"("OutputFormat":1)", empty).rows.at(0), Contains(R"("Content":"","ContentText":null)"));
    CHECK_THAT(answerWith(asText, empty).rows.at(0), Contains(R"("Content":null,"ContentText":"")"));
    const Result result = answerWith(asJson, empty);
    CHECK_THAT(result.rows.at(0), Contains(R"("Content":null,"ContentText":null,"ContentJSON":null)"));
    CHECK(result.status() == "FinishedSuccess");
}

TEST_CASE("a body that isn't in the format asked for is kept in Content") {
    const auto [step, body, type, cause] = GENERATE(table<std::string, std::string, std::string, std::string>({
        {asJson, "<html>", "text/html", "the body isn't JSON: line 1, column 1"},
        {asJson, "[1,,2]", "application/json", "the body isn't JSON"},
        {asJson, gzipped("{}"), "application/gzip", "the body isn't text"},
        {asText, "caf\xE9", "text/plain", "byte 4 isn't valid UTF-8"},
        {asText, "x", "text/plain; charset=klingon", "isn't a known encoding"},
        {R"("Emit":"records")", R"({"a":1})", "application/json",
         "RecordsPath $ must find one array, but finds an object"},
    }));
    const Result result = answerWith(step, reply(200, body, typed(type)));
    CHECK(result.column("Content") == Lines{toBase64(body)});
    CHECK_THAT(result.log, Contains(cause));
    CHECK(result.counts() == "1/0/0/0");
    CHECK(result.status() == "FinishedWithErrors");
}

TEST_CASE("only a Content-Encoding is undone") {
    const std::string packed = gzipped(R"({"a":1})");
    CHECK(answerWith(R"("OutputFormat":1)", reply(200, packed)).column("Content") == Lines{toBase64(packed)});
    CHECK(answerWith(asJson, reply(200, packed, "Content-Encoding: GZIP\r\n")).column("ContentJSON") ==
          Lines{R"({"a":1})"});
    CHECK(answerWith(asText, reply(200, gzipped("one ") + gzipped("two"), "Content-Encoding: gzip\r\n"))
              .column("ContentText") == Lines{"one two"});
    const std::string deflated = GENERATE("\x78\x9C\x4B\x4C\x4A\x06\x00\x02\x4D\x01\x27"s, "\x4B\x4C\x4A\x06\x00"s);
    CHECK(answerWith(asText, reply(200, deflated, "Content-Encoding: deflate\r\n")).column("ContentText") ==
          Lines{"abc"});
}

TEST_CASE("headers come out as they came in") {
    const std::string longValue(70'000, 'x');
    const Result result = answerWith(
        asText,
        reply(200, "",
              "A: 1\r\nB: =?utf-8?Q?x?=\r\na: \"2\"\r\nL: caf\xE9\r\nU: café\r\nE:\r\nZ: " + longValue + "\r\n"));
    CHECK(
        result.column("Headers") ==
        Lines{
            R"([{"Key":"A","Value":"1"},{"Key":"B","Value":"=?utf-8?Q?x?="},{"Key":"a","Value":"\"2\""},{"Key":"L","Value":"café"},)"
            R"({"Key":"U","Value":"café"},{"Key":"E","Value":""},{"Key":"Z","Value":")" +
            longValue + R"("},{"Key":"Content-Length","Value":"0"}])"});
}

TEST_CASE("Emit records gives each element as a bare line") {
    const std::string step = R"("Emit":"records","RecordsPath":"$.data.items")";
    CHECK(answerWith(step, reply(200, "{\"data\":{\"items\":[{\"a\": 1.10},\n{\"b\":\n2}, 3]}}")).rows ==
          Lines{R"({"a": 1.10})", R"({"b":2})", "3"});
    CHECK(answerWith(step, reply(200, R"({"data":{"items":[]}})")).rows.empty());
    CHECK(answerWith(step + R"(,"ThrowErrorOnNonSuccessResponse":false)", reply(404, "[1]")).column("StatusCode") ==
          Lines{"404"});
}

TEST_CASE("a long answer gives the same records and JSON as a short one") {
    const std::string separator = GENERATE(",", " , ", ",\r\n  ");
    const std::string path = GENERATE("$.data.items", "$['data'].*");
    Lines records;
    for (int number = 0; number < 120'000; ++number) {
        records.push_back(concat(R"({"n":[)", number, R"(,1.10],"items":["],é\"\\"]})"));
    }
    const auto bodyWith = [&](std::string_view comma) {
        const std::string list = join({records.begin(), records.end()}, comma);
        return concat(R"({"items":[)", list, R"(],"d\u0061ta":{"items":[)", list, R"(]},"data":{"items":[1]}})");
    };
    const Reply answer = reply(200, "\n" + bodyWith(separator) + "\n");
    CHECK((answerWith(concat(R"("Emit":"records","RecordsPath":")", path, '"'), answer).rows == records));
    const std::string content = bodyWith(isOneLine(separator) ? separator : ",");
    CHECK((answerWith(asJson, answer).column("ContentJSON") == Lines{content}));
}

TEST_CASE("a record that is longer than a slice comes out whole") {
    const auto recordWith = [](std::string_view comma) {
        const std::vector<std::string_view> items(100'000, R"({"items":[1,"],"]})");
        return concat(R"({"items":[)", join(items, comma), "]}");
    };
    const std::string plain = recordWith(",");
    const std::string spaced = recordWith(" , ");
    const std::string body =
        concat(R"({"other":)", plain, R"(,"items":[)", spaced, " , 1,", recordWith(",\n"), ',', plain, "]}");
    CHECK((answerWith(R"("Emit":"records","RecordsPath":"$.items")", reply(200, body)).rows ==
           Lines{spaced, "1", plain, plain}));
}

TEST_CASE("a long answer with a fault gives no record, and names the fault") {
    std::string list = "[";
    for (int line = 1; line <= 50'000; ++line) {
        append(list, '"', std::string(100, 'x'), "\",\n");
    }
    const auto [step, body, cause] = GENERATE_COPY(table<std::string, std::string, std::string>({
        {R"("Emit":"records")", list + "1, oops]", "line 50001, column 4: a value is expected"},
        {R"("Emit":"records")", list + "1", "line 50001, column 2: the text doesn't end with the bracket"},
        {R"("Emit":"records")", "{\"a\":" + list + "1]}", "RecordsPath $ must find one array, but finds an object"},
        {R"("Emit":"records","RecordsPath":"$.b")", "{\"a\":" + list + "1]}", "but finds nothing"},
        {R"("Emit":"records","RecordsPath":"$.a.b")", R"({"a":{"c":1},"a":{"b":)" + list + "1]}}", "but finds nothing"},
        {asJson, "[1]," + list + "1]", "line 1, column 4: more text follows"},
        {asJson, list + "]", "line 50001, column 1: "},
        {asJson, list + std::string(256, '[') + std::string(257, ']'), "line 50001, column 256: the nesting is deeper"},
    }));
    const Result result = answerWith(step, reply(200, body));
    CHECK((result.column("Content") == Lines{toBase64(body)}));
    CHECK_THAT(result.log, Contains(cause));
}

TEST_CASE("a long blank answer is an empty one") {
    const Reply blank = reply(200, std::string(GENERATE(2'000'000U, 5'000'000U), ' '));
    CHECK(answerWith(R"("Emit":"records")", blank).rows.empty());
    const Result result = answerWith(asJson, blank);
    CHECK(result.rows.at(0).ends_with(R"("ContentJSON":null})"));
    CHECK(result.status() == "FinishedSuccess");
}

TEST_CASE("a large body comes in pieces that join up") {
    std::string body;
    for (int index = 0; body.size() < 3'000'000; ++index) {
        append(body, index, "é😀\"\n");
    }
    CHECK((answerWith(R"("OutputFormat":1)", reply(200, body)).column("Content") == Lines{toBase64(body)}));
    CHECK((answerWith(asText, reply(200, gzipped(body), "Content-Encoding: gzip\r\n")).column("ContentText") ==
           Lines{body}));
    CHECK((answerWith(asJson, reply(200, json::quote(body))).column("ContentJSON") == Lines{body}));
    CHECK((answerWith(asText, reply(200, body + "\xFF")).column("Content") == Lines{toBase64(body + "\xFF")}));
}

TEST_CASE("a compression that isn't undone is never a silent success") {
    const std::string packed = gzipped("abc");
    const auto encodedAs = [&](const char* codings, const char* after = "") {
        return answerWith(R"("OutputFormat":1)",
                          reply(200, packed + after, concat("Content-Encoding: ", codings, "\r\n")));
    };
    CHECK(encodedAs("identity, gzip", "\r\n").column("Content") == Lines{toBase64("abc")});
    CHECK(encodedAs("UTF-8").status() == "FinishedSuccess");
    const Result result = encodedAs(GENERATE("br", "gzip, gzip", "gzip\r\nContent-Encoding: zstd"));
    CHECK(result.column("Content") == Lines{toBase64(packed)});
    CHECK(result.status() == "FinishedWithErrors");
}
