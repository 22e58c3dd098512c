#include <catch2/catch.hpp>

#include "http/response_parser.hpp"
#include "rows/date_text.hpp"
#include "support/charset.hpp"
#include "template/body.hpp"

using namespace epc;
using Catch::Contains;
using templates::BodyTemplate;

namespace {

/// The XML body of a call with `row`: in a list, twice.
std::string xmlBody(BodyTemplate::Source source, std::string_view row = R"({"a": "--", "empty": ""})") {
    source.xml = true;
    rows::Row parsed;
    parsed.parse(row);
    const templates::Scope scope{&parsed};
    const BodyTemplate shape(source, "Step");
    templates::BodyWriter writer(shape, "/tmp");
    Spool body;
    writer.begin(scope, body);
    for (int count = source.list ? 2 : 1; count > 0; --count) {
        writer.add(scope);
    }
    writer.finish();
    std::string scratch;
    return std::string(body.whole(scratch));
}

std::string wrapped(const std::string& header, const std::string& footer, const std::string& data = "${input}") {
    return xmlBody({.data = data, .xmlHeader = header, .xmlFooter = footer, .list = true}, R"({"a": 1})");
}

}  // namespace

TEST_CASE("a RowTemplate that is a whole XML body must be a document") {
    CHECK_THROWS_WITH(xmlBody({"${input}", "${input.a}"}), Contains("Step.RowTemplate") && Contains("well-formed"));
    CHECK(xmlBody({"${input}", "<b>${input.a}</b>"}) == "<b>--</b>");
    CHECK(xmlBody({"${input}", "${input[0]}"}) == "<row><a>--</a><empty></empty></row>");
}

TEST_CASE("a placeholder can't stand in a character reference or a comment") {
    CHECK_THROWS_WITH(xmlBody({"<a>&#${input.a}41;</a>"}), Contains("column 6") && Contains("well-formed"));
    CHECK_THROWS_WITH(xmlBody({"<a><!--> ${input.a} --></a>"}), Contains("only in text"));
    CHECK_THROWS_WITH(xmlBody({"<a><!---> ${input.a} --></a>"}), Contains("only in text"));
    CHECK(xmlBody({"<a><!---->${input.a}</a>"}) == "<a><!---->--</a>");
}

TEST_CASE("pieces of XML never join into the end of a CDATA section") {
    CHECK(xmlBody({"<a>]]${input.empty}></a>"}) == "<a>]&#93;></a>");
    CHECK(xmlBody({"<a>]${input.empty}]></a>"}) == "<a>&#93;]></a>");
    CHECK(wrapped("<r>]]", "</r>", ">${input.a}]]") == "<r>]&#93;>1]&#93;>1]&#93;</r>");
}

TEST_CASE("XMLHeader and XMLFooter must leave room for any rows") {
    CHECK_THROWS_WITH(wrapped("", ""), Contains("Step.XMLHeader") && Contains("well-formed"));
    CHECK_THROWS_WITH(wrapped("<r><!--", "--></r>"), Contains("Step.XMLHeader") && Contains("only in text"));
    CHECK_THROWS_WITH(wrapped("<r>", "${a}</r>"), Contains("no placeholders"));
    CHECK_THROWS_WITH(wrapped("<r>$", "</r>"), Contains("&#36;"));
}

TEST_CASE("rows inside a CDATA section are text") {
    const std::string row = "&lt;row&gt;&lt;a&gt;1&lt;/a&gt;&lt;/row&gt;";
    const std::string expected = "<r><![CDATA[]]>" + row + row + "<![CDATA[]]></r>";
    CHECK(wrapped("<r><![CDATA[", "]]></r>") == expected);
    CHECK(wrapped("<r>", "</r>", "<r><![CDATA[${input}]]></r>") == expected);
}

TEST_CASE("a date format takes no field widths") {
    CHECK_THROWS_WITH(rows::DateReader("%F %77777777777S"), Contains("DateFormat") && Contains("width"));
    std::string out;
    rows::DateReader("%-d%%5%m/%Y").append(out, "3%504/2026");
    CHECK(out == "2026-04-03");
}

// The fault was an overflow, so it shows only under UBSan.
TEST_CASE("an offset that is only a minus is no date") {
    std::string out;
    CHECK_THROWS_WITH(rows::DateReader("%F %R %z").append(out, "2026-04-03 10:11 -x"), Contains("isn't a date"));
}

TEST_CASE("a charset with combining accents keeps its last letter") {
    const auto [charset, bytes, text] = GENERATE(table<std::string, std::string, std::string>(
        {{"windows-1258", "Nam", "Nam"}, {"windows-1255", "\xE0\xE1", "\u05D0\u05D1"}}));
    Decoder decoder(charset);
    std::string out;
    decoder.decode(bytes, out);
    decoder.finish(out);
    CHECK(out == text);
}

// The fault was a failed assertion, so it shows only in a build without NDEBUG.
TEST_CASE("an empty chunked body may come a byte at a time") {
    const http::Url url;
    const http::Request request{http::Method::get, url, "", nullptr, true, 1, 100, "limit"};
    http::Response response;
    http::ResponseParser parser(100);
    parser.start(response, &request);
    for (const char& byte : std::string_view("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n")) {
        REQUIRE_FALSE(parser.isDone());
        parser.feed({&byte, 1});
    }
    CHECK(parser.keepsAlive());
}
