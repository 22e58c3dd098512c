#include "expression/expression.hpp"

#include <catch2/catch.hpp>
#include <random>

#include "repeat.hpp"
#include "support/text.hpp"
#include "template/xml_check.hpp"

using namespace epc;
using Catch::Contains;
using expression::Expression;

namespace {

constexpr std::string_view job = R"({"key": "k-1", "name": "My_Project", "@STATUS": "SUCCEEDED", "Status": "InProgress",
    "emp": {"ID": 123456789012345678901234,
            "tags": ["a", "b"]}, "none": null, "net": 25.50, "inner": "{\"a\": [1]}",
    "items": [{"id": 1, "n": "it's \"x\""}, {"id": 2, "n": "b"}]})";

constexpr std::string_view envelope = R"(<?xml version="1.0" encoding="ISO-8859-1"?>
    <s:Envelope xmlns:s="urn:s"><s:Body><Job xmlns="urn:j" s:id="7"><State>Plzeň</State><Code> 042 </Code><Empty/>
    <div n="it's &quot;x&quot;">123456789012345678901234</div><div n="b">123456789012345678901235</div>
    </Job></s:Body></s:Envelope>)";

class Response : public expression::Inputs {
public:
    explicit Response(std::string_view body = job) : body_(body) {
        row_.parse(R"({"ID": 2, "Name": "it's \"x\"", "Sly": "' OR '1' = '1", "Big": 123456789012345678901235})");
        values_.setMembers(*json::Document(R"({"field": "key", "path": "$.emp.tags[1]", "like": "M%", "no": null})"));
    }

    int status() override { return 202; }
    std::string_view payload() override {
        ++textReads;
        return body_;
    }
    const json::Value& payloadJson() override {
        if (document_->isNull() && !body_.empty()) {
            document_.parse(body_);
        }
        return *document_;
    }
    const json::Value& headers() override { return *headers_; }
    int64_t iteration() override { return 3; }
    const templates::Scope& scope() override { return scope_; }
    std::string mask(std::string_view text) override {
        std::string masked(text);
        const size_t at = masked.find("top-secret");
        return at == std::string::npos ? masked : masked.replace(at, 10, "***");
    }

    int textReads = 0;

private:
    std::string body_;
    json::Document document_;
    json::Document headers_{
        R"({"location": ["/jobs/7"], "link": ["a", "b"], "date": ["Fri, 23 Oct 2026 08:00:30 GMT"]})"};
    rows::Row row_;
    templates::Values values_;
    templates::Scope scope_{&row_, nullptr, &values_, &values_, &values_};
};

std::string evaluate(const std::string& source, std::string_view body = job) {
    Response response(body);
    return Expression(source).evaluate(response);
}

using Cases = std::initializer_list<std::pair<std::string, std::string>>;

void checkResults(Cases cases, std::string_view body = job) {
    for (const auto& [source, expected] : cases) {
        INFO(source);
        CHECK(evaluate(source, body) == expected);
    }
}

void checkErrors(Cases cases, std::string_view body = job) {
    for (const auto& [source, expected] : cases) {
        INFO(excerpt(source));
        CHECK_THROWS_WITH(evaluate(source, body), Contains(expected));
    }
}

std::string jsonAt(std::string_view path) {
    return concat("json_path(SYS.RESPONSE_PAYLOAD, '", path, "')");
}

std::string xmlAt(std::string_view path) {
    return concat("xpath(SYS.RESPONSE_PAYLOAD, '", path, "')");
}

template <class Action>
std::string refusal(Action action) {
    try {
        action();
        return "accepted";
    } catch (const SyntaxError& error) {
        return concat(error.offset, ": ", error.what());
    }
}

}  // namespace

TEST_CASE("the expressions of existing REST tasks work as written") {
    checkResults({
        {"CAST(json_path(SYS.RESPONSE_PAYLOAD_JSON, '$.key') AS String)", R"("k-1")"},
        {"CAST(json_path(SYS.RESPONSE_PAYLOAD_JSON, '$.emp.ID') AS JSON_TEXT)", "123456789012345678901234"},
        {"CAST(json_path(SYS.RESPONSE_PAYLOAD, '$.name') AS String) != 'My_Project'", "false"},
        {"SYS.RESPONSE_STATUS >= 200 AND SYS.RESPONSE_STATUS < 300", "true"},
        {"json_path(SYS.RESPONSE_PAYLOAD, '$.@STATUS')", R"("SUCCEEDED")"},
        {"json_path(SYS.RESPONSE_PAYLOAD, '$.Status') == 'FinishedSuccess'", "false"},
        {"json_path(SYS.RESPONSE_PAYLOAD, '$.Status') IN ('Scheduled', 'InProgress')", "true"},
        {"JSON_PATH(sys.response_payload_json, 'key') is not null and Sys.Iteration = 3", "true"},
    });
}

TEST_CASE("logic has three values") {
    checkResults({{"NULL AND false", "false"},
                  {"NULL AND true", "null"},
                  {"NULL OR true", "true"},
                  {"false OR NULL", "null"},
                  {"NOT NULL", "null"},
                  {"NOT 1 = 2 AND true OR false AND false", "true"},
                  {"NULL = NULL", "null"},
                  {"1 IN (2, NULL)", "null"},
                  {"1 IN (NULL, 1)", "true"},
                  {"1 NOT IN (2, 3)", "true"},
                  {"NULL LIKE 'a'", "null"},
                  {"1 + NULL", "null"},
                  {"false AND 1 / 0 = 1", "false"},
                  {jsonAt("$.none") + " IS NULL", "true"},
                  {jsonAt("$.missing") + " IS NOT NULL", "false"}});
    checkErrors({{"1 AND true", "1 isn't true or false"}});
}

TEST_CASE("comparisons are exact, and read text as the other side's type") {
    checkResults({{"1 = 1.0 AND 1 == 1e0 AND 1 <> 2 AND 1 != 2 AND 1 <= 1 AND 2 > 1 AND -2 < -1", "true"},
                  {jsonAt("$.emp.ID") + " = 123456789012345678901235", "false"},
                  {"1e999999999 > 9e999999998", "true"},
                  {"SYS.RESPONSE_STATUS = '202'", "true"},
                  {"' +010 ' > 9", "true"},
                  {"'10' > '9'", "false"},
                  {"'007' = '7'", "false"},
                  {"'E12' != 0", "true"},
                  {"'' = 0", "false"},
                  {"'TRUE' = true", "true"},
                  {"'a' = 'A'", "false"},
                  {jsonAt("$.emp.tags") + R"( = '["a","b"]')", "true"},
                  {"CAST('2026-10-23T10:00+02:00' AS Timestamp) = '2026-10-23T08:00:00Z'", "true"}});
    checkErrors({{"'E12' > 0", "'E12' can't be compared with 0"},
                 {"1 = true", "can't be compared"},
                 {jsonAt("$.emp.tags") + " != 'a'", "can't be compared"},
                 {jsonAt("$.items[*].id") + " = 1", "several matches [1,2] can't stand for one value"}});
}

TEST_CASE("LIKE matches the whole text") {
    checkResults({{"'Plzeň' LIKE 'P%e_'", "true"},
                  {"'abc' LIKE 'b%'", "false"},
                  {"'abc' NOT LIKE 'a.c'", "true"},
                  {"'a\nb' LIKE 'a%'", "true"},
                  {R"('5%' LIKE '5\%')", "true"},
                  {R"('50' LIKE '5\%')", "false"},
                  {R"('a\ň' LIKE 'a\ň')", "true"},
                  {"SYS.RESPONSE_STATUS LIKE '2__'", "true"}});
}

TEST_CASE("arithmetic is decimal") {
    checkResults({{"0.1 + 0.2", "0.3"},
                  {"1 + 2 * 3 - -4 % 3", "8"},
                  {"(1 + 2) * -(3)", "-9"},
                  {"10 - 2 - 3", "5"},
                  {jsonAt("$.net") + " + 1", "26.50"},
                  {jsonAt("$.emp.ID") + " + 1", "123456789012345678901235"},
                  {"2147483647 * 2147483647 * 4", "18446744056529682436"},
                  {"-2147483648 / -1", "2147483648"},
                  {"10 / 4", "2.5"},
                  {"-2 / 3", "-0." + repeat("6", 37) + "7"},
                  {"1e-50 / 8", "0." + repeat("0", 50) + "125"},
                  {"0.0 / 3", "0"},
                  {"7.5 % 2", "1.5"},
                  {"0.08 * 1e2", "8.00"},
                  {"'4' * .5", "2.0"}});
    checkErrors({{"1 / 0", "division by zero"}, {"1 % 0.0", "division by zero"}, {"'a' + 1", "'a' isn't a number"}});
}

TEST_CASE("long arithmetic agrees with itself") {
    std::mt19937_64 random(5);
    const auto number = [&] {
        return concat(random() % 2 == 0 ? "-" : "", (random() >> random() % 64) + 1, 'e', int(random() % 21) - 10);
    };
    for (int i = 0; i < 200; ++i) {
        const std::string a = number();
        const std::string b = number();
        checkResults({{concat(a, " * ", b, " / ", b, " = ", a, " AND ", a, " + ", b, " - ", b, " = ", a), "true"},
                      {concat('(', a, " < ", b, ") = (", a, " - ", b, " < 0)"), "true"}});
    }
}

TEST_CASE("CAST converts or says why not") {
    checkResults({{"CAST(25.50 AS String)", R"("25.50")"},
                  {"cast(' -7.9' as integer)", "-7"},
                  {"CAST(1e18 AS Long)", "1000000000000000000"},
                  {"CAST('0.10' AS Numeric)", "0.10"},
                  {"CAST(true AS Decimal)", "1"},
                  {"CAST('1e400' AS Double)", "1e400"},
                  {"CAST(NULL AS Long)", "null"},
                  {"CAST('False' AS Boolean)", "false"},
                  {"CAST(2 AS Boolean)", "true"},
                  {"CAST('2026-10-23T23:30-05:00' AS Date)", R"("2026-10-23")"},
                  {"CAST('2026-10-23' AS Timestamp)", R"("2026-10-23T00:00:00Z")"},
                  {"CAST(json_path(SYS.RESPONSE_HEADERS, 'date') AS Timestamp)", R"("2026-10-23T08:00:30Z")"},
                  {"CAST('[1]' AS JSON_TEXT)", "[1]"},
                  {"CAST('k' AS JSON_TEXT)", R"("k")"},
                  {"CAST(" + jsonAt("$.items[0]") + " AS String) LIKE '{%}'", "true"}});
    checkErrors({{"CAST(2147483648 AS Integer)", "32 bits"},
                 {"CAST(${input.Big} AS Long)", "64 bits"},
                 {"CAST('yes' AS Boolean)", "'yes' isn't true"},
                 {"CAST('2026-02-30' AS Date)", "isn't a date"},
                 {"CAST('[1' AS JSON_TEXT)", "isn't JSON"}});
}

TEST_CASE("the functions give their results") {
    checkResults({{"NVL(NULL, 'b')", R"("b")"},
                  {"NVL(1, 1 / 0)", "1"},
                  {"CONCAT('it''s ', 1.0, true)", R"("it's 1.0true")"},
                  {"CONCAT('a', NULL)", "null"},
                  {"LENGTH('Plzeň')", "5"},
                  {"LENGTH(" + jsonAt("$.items") + ")", "2"},
                  {"UPPER('Plzeň😀')", R"("PLZEŇ😀")"},
                  {"LOWER('ŽA')", R"("ža")"},
                  {"LENGTH(UPPER(NULL))", "null"},
                  {"DATE_ADD(CAST('2028-02-28' AS Date), 2)", R"("2028-03-01")"},
                  {"DATE_ADD('2026-01-01 08:00:30.50+02:00', -1)", R"("2025-12-31 08:00:30.50+02:00")"}});
    checkErrors({{"DATE_ADD('2026-01-01', 0.5)", "whole number"},
                 {"DATE_ADD('2026-01-01', 1e18)", "years 0 to 9999"},
                 {"DATE_ADD('2026-01-01', -800000)", "years 0 to 9999"}});
}

TEST_CASE("json_path reads the parsed body, headers and other JSON") {
    checkResults({{jsonAt("$.items[*].id"), "[1,2]"},
                  {jsonAt("$.emp"), R"({"ID":123456789012345678901234,"tags":["a","b"]})"},
                  {"json_path(" + jsonAt("inner") + ", '$.a[0]')", "1"},
                  {"json_path(${input}, 'ID')", "2"},
                  {"json_path(SYS.RESPONSE_HEADERS, '$.location')", R"("/jobs/7")"},
                  {"json_path(SYS.RESPONSE_HEADERS_JSON, '$.Location[0]')", R"("/jobs/7")"},
                  {"json_path(SYS.RESPONSE_HEADERS, '$.link')", R"(["a","b"])"}});
    CHECK(evaluate(jsonAt("$.a"), "") == "null");
    Response response;
    CHECK(Expression(jsonAt("key") + " = 'k-1'").test(response));
    CHECK(response.textReads == 0);
}

TEST_CASE("xpath ignores namespaces unless a prefix is given") {
    checkResults({{xmlAt("/Envelope/s:Body/Job/State"), R"("Plzeň")"},
                  {xmlAt("//s:Job"), "null"},
                  {xmlAt("//Job/@id") + " = 7", "true"},
                  {xmlAt("//Code/text()") + " > 41.5", "true"},
                  {xmlAt("//Empty"), R"("")"},
                  {xmlAt("count(//div) div 4 * 1"), "0.5"},
                  {xmlAt("//div[2]/attribute::n"), R"("b")"},
                  {xmlAt("(//Empty | //State)[last()]/../@s:id"), R"("7")"},
                  {xmlAt("//div[last()]/preceding-sibling::Code = 42 and not(//x)"), "true"},
                  {xmlAt("//div/@n"), R"(["it's \"x\"","b"])"},
                  {xmlAt("local-name(/*)"), R"("Envelope")"},
                  {xmlAt("number(//State)"), "null"},
                  {"xpath('<a>b</a>', 'a')", R"("b")"},
                  {"xpath('', 'a')", "null"}},
                 envelope);
    checkErrors({{xmlAt("//div") + " = 1", "several matches"}, {"xpath('<a/><b/>', 'a')", "column 5: junk after"}},
                envelope);
}

TEST_CASE("XML must be well-formed") {
    const auto check = [](std::string_view xml) { return refusal([&] { templates::checkXml(xml, 2); }); };
    CHECK(check("<?xml version='1.0' encoding='UTF-16'?><x:a><b>ň</b><b/></x:a>") == "accepted");
    CHECK(check("<a b='" + repeat("x", 8 << 20) + "'/>") == "accepted");
    CHECK(check("<a>ň\n</b>") == "8: mismatched tag");
    CHECK(check(" <!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>") == "1: a DOCTYPE isn't allowed");
    CHECK_THAT(check("<a><b><c/></b></a>"), Contains("6: the nesting is deeper than the limit of 2"));
    using namespace std::string_view_literals;
    for (const std::string_view xml : {""sv, "<a>"sv, "<a>&</a>"sv, "<a>\1</a>"sv, "<a>\xFF</a>"sv, "<\0a\0/\0>\0"sv}) {
        CHECK(check(xml) != "accepted");
    }
}

TEST_CASE("a placeholder is a value, never source text") {
    checkResults({{"${input.ID} + $<input.ID> + ${input[0].ID}", "6"},
                  {"CONCAT(${field}, ${#field}, #{field})", R"("keykeykey")"},
                  {"'${input.Sly}' = 'x'", "false"},
                  {"'#${input.ID}${no}: $${x} #{field}'", R"("#2: ${x} key")"},
                  {"${input.Gone?} IS NULL", "true"},
                  {"'My' LIKE ${like}", "true"},
                  {"'My' LIKE '${like}%'", "false"},
                  {"'M%y' LIKE '${like}%'", "true"},
                  {jsonAt("$.${field}"), R"("k-1")"},
                  {jsonAt("${path}"), R"("b")"},
                  {"json_path(SYS.RESPONSE_PAYLOAD, ${path})", R"("b")"},
                  {jsonAt("$[${field}]"), R"("k-1")"},
                  {jsonAt("$.items[?@.id == ${input.ID}].n"), R"("b")"},
                  {jsonAt("$.items[?@.n == ${input.Name}].id"), "1"},
                  {jsonAt("$.items[?@.n == ''${input.Name}''].id"), "1"},
                  {jsonAt("$.items[?@.n == \"${input.Name}\"].id"), "1"},
                  {jsonAt("$.items[?@.n == ''${input.Sly}''].id"), "null"}});
    checkResults({{xmlAt("count(//div[@n = ''${input.Name}''])"), "1"},
                  {xmlAt("count(//div[@n = ${input.Name}])"), "1"},
                  {xmlAt("count(//div[@n = ''${input.Sly}''])"), "0"},
                  {xmlAt("//div[. = ${input.Big}]/@n"), R"("b")"},
                  {xmlAt("//div[${input.ID}]/@n"), R"("b")"}},
                 envelope);
    checkErrors({{jsonAt("$.emp.${path}"), "plain name"},
                 {"${input.Gone} = 1", "${input.Gone}"},
                 {"json_path('1', ${like})", "'M%' isn't valid at line 1, column 2"}});
}

TEST_CASE("an expression tells what it depends on") {
    const Expression expression("${a} = '#{b}' AND json_path(SYS.RESPONSE_HEADERS, 'x') = SYS.RESPONSE_STATUS");
    REQUIRE(expression.placeholders().size() == 2);
    CHECK(expression.placeholders()[1].spelling == "#{b}");
    CHECK_FALSE(expression.readsBody());
    CHECK(Expression("SYS.RESPONSE_PAYLOAD LIKE 'a'").readsBody());
    CHECK(Expression("SYS.RESPONSE_PAYLOAD_JSON IS NULL").readsBody());
}

TEST_CASE("a syntax error has its place and cause") {
    const auto [source, expected] = GENERATE(table<std::string, std::string>({
        {"", "0: a value is expected"},
        {"1 = ", "4: a value is expected"},
        {"(1", "2: ')' is expected"},
        {"1 = 1 && true", "6: an operator"},
        {"1 = 'a", "4: a text isn't closed"},
        {"1 = \"a\"", "4: text is written in single"},
        {"1 = Done", "4: a value is expected, not \"Done\""},
        {"1 IS 2", "5: NULL is expected"},
        {"1 NOT 2", "6: IN or LIKE"},
        {" jsonpath(1, 2)", "1: there is no function \"jsonpath\"; did you mean \"json_path\"?"},
        {"SYS.RESPONSE_STAT", "0: there is no input \"SYS.RESPONSE_STAT\"; did you mean \"SYS.RESPONSE_STATUS\"?"},
        {"CAST(1 AS Strng)", "10: there is no type \"Strng\"; did you mean \"String\"?"},
        {"NVL(1)", "0: NVL takes 2"},
        {"json_path(1, '$[''a''] b')", "22: in the path"},
        {"json_path(1, '$.${a}[')", "16: in the path"},
        {"xpath(1, '/a[')", "13: in the path"},
        {"'${a'", "4: in a placeholder"},
        {"'\xFF'", "1: the text isn't UTF-8"},
    }));
    CHECK_THAT(refusal([text = source] { return Expression(text); }), Catch::StartsWith(expected));
}

TEST_CASE("a condition that can't be decided shows the values that it read") {
    Response response;
    CHECK_THROWS_WITH(Expression("SYS.RESPONSE_STATUS = 202 AND " + jsonAt("$.status") + " = ${field}").test(response),
                      "the condition is NULL, not true or false; it read SYS.RESPONSE_STATUS = 202, "
                      "json_path(SYS.RESPONSE_PAYLOAD, '$.status') = NULL, ${field} = 'key'");
    CHECK_THROWS_WITH(Expression("'true'").test(response), "the condition is 'true', not true or false");
    CHECK(Expression("SYS.ITERATION + SYS.ITERATION = ${gone}").valuesRead(response) == "SYS.ITERATION = 3");
}

TEST_CASE("a secret is masked before a value is cut short") {
    for (size_t padding = 20; padding < 90; ++padding) {
        const std::string body = repeat("x", padding) + "top-secret" + repeat("y", 1000);
        for (const char* source : {"SYS.RESPONSE_PAYLOAD + 1", "json_path(CONCAT(SYS.RESPONSE_PAYLOAD), 'a')",
                                   "xpath(SYS.RESPONSE_PAYLOAD, 'a')"}) {
            CHECK_THROWS_WITH(evaluate(source, body), Contains("...'") && !Contains("xt"));
        }
    }
}

TEST_CASE("hostile expressions end in a result or a refusal") {
    for (const char* opening : {"(", "NOT ", "- ", "UPPER(", "CAST(", "1 IN ("}) {
        checkErrors({{repeat(opening, 100'000), "limit of 256"}});
    }
    CHECK(evaluate(repeat("NVL(", 250) + "1" + repeat(", 2)", 250)) == "1");
    CHECK(evaluate(repeat("1 + ", 100'000) + "1 = 100001" + repeat(" AND true", 100'000)) == "true");
    const std::string text = repeat("a", 100'000);
    CHECK(evaluate("SYS.RESPONSE_PAYLOAD LIKE '" + repeat("%a", 100) + "b'", text) == "false");
    checkErrors({{"1e999999999 + 1", "1000 digits"},
                 {"CAST(1e-999999999 AS Long)", "1000 digits"},
                 {repeat("99 * ", 1000) + "1", "1000 digits"},
                 {"1e999 * 10", "1000 digits"},
                 {repeat("1e999 / 1e999 + ", 10'000) + "1", "work limit"},
                 {"CONCAT(" + repeat("SYS.RESPONSE_PAYLOAD, ", 10'000) + "1)", "work limit"},
                 {"'a' LIKE '" + repeat("%", 5000) + "'", "4096 bytes"},
                 {xmlAt(repeat("(", 1000) + "a" + repeat(")", 1000)), "in the path"}},
                text);
}

TEST_CASE("a document that an expression builds doesn't raise its work limit") {
    const std::string built = "json_path(CONCAT('[', " + repeat("SYS.RESPONSE_PAYLOAD, ", 20) + "']'), '$') IS NULL";
    checkErrors({{repeat(built + " OR ", 4) + "true", "work limit"}}, repeat(" ", 100'000));
}

TEST_CASE("on a large document, a linear XPath runs and a costly one is refused") {
    const std::string large = "<r k='1'>" + repeat("<i id='1'><a>x</a><b>x</b></i>\n", 20'000) + "<s>ok</s></r>";
    for (const char* path : {"count(//i[a = b])", "count(/r/i[@id = 1][contains(., \"x\")])", "count(//i[../@k = 1])",
                             "count(//s/preceding::a)", "sum(//i/@id)", "count(//a/ancestor::i)"}) {
        checkResults({{xmlAt(path), "20000"}}, large);
    }
    for (const char* path : {"//*[count(//*[count(//*) > 1]) > 1]", "//a/following::b", "//a = //@id", "//i[/ = 1]",
                             "//i[count(../i) = 1]", "//i/following-sibling::i", "//a[string(../..)]"}) {
        checkErrors({{xmlAt(path), "work limit"}}, large);
    }
    checkErrors({{xmlAt("a"), "limit of 256"}}, repeat("<a>", 100'000));
}
