#include "rows/schema.hpp"

#include <catch2/catch.hpp>

#include "support/json_writer.hpp"

using namespace epc;
using Catch::Contains;
using rows::TextFormat;

namespace {

rows::Schema schemaOf(std::string_view text, const TextFormat& format = {}) {
    return {*json::Document(text), "Schema", format, json::defaultMaxDepth};
}

/// The JSON that one cell becomes.
std::string convertJson(std::string_view type, std::string_view cell, const TextFormat& format = {}) {
    auto schema = schemaOf(concat(R"({"columns":[{"name":"C","type":")", type, "\"}]}"), format);
    return std::string(json::Document(schema.apply(concat("{\"C\":", cell, '}')))["C"].raw);
}

std::string convert(std::string_view type, std::string_view text, const TextFormat& format = {}) {
    return convertJson(type, json::quote(text), format);
}

using Pairs = std::vector<std::pair<std::string, std::string>>;

constexpr std::string_view orders = R"({"ID": 9, "Columns": [
    {"Name": "ID", "DataType": 1, "AllowNull": false, "Description": "the key"},
    {"Name": "Note", "DataType": 2, "AllowNull": true, "Schema": null},
    {"Name": "Items", "DataType": 7, "AllowNull": true, "Schema": {"Columns": [{"Name": "Qty", "DataType": 9}]}}]})";

}  // namespace

TEST_CASE("both notations describe the same schema") {
    auto schema = schemaOf(GENERATE(std::string(orders), std::string(R"({"columns": [
        {"name": "ID", "type": "int", "constraints": {"allowNull": false, "maxLength": 5}},
        {"NAME": "Note", "type": "String", "constraints": {"allowNull": true}},
        {"name": "Items", "type": "table", "allownull": true, "columns": [{"name": "Qty", "type": "decimal"}]}]})")));
    CHECK(schema.columnNames() == std::vector<std::string>{"ID", "Note", "Items"});
    CHECK(schema.apply(R"({"x": [1.0], "note": 7, "id": "5"})") == R"({"x":[1.0],"Note":"7","ID":5,"Items":null})");
    CHECK(schema.apply(R"([1, "", [{"qty": "2.50"}, [3]]])") ==
          R"({"ID":1,"Note":"","Items":[{"Qty":2.50},{"Qty":3}]})");
    CHECK(schema.apply(R"({"ID": 1, "Items": "[{\"Qty\":\n\"4\"}]"})") ==
          R"({"ID":1,"Items":[{"Qty":4}],"Note":null})");
}

TEST_CASE("a bad row is refused with column, value and cause, and spoils no other") {
    auto schema = schemaOf(orders);
    for (const auto& [row, message] : Pairs{
             {R"({"ID": "x"})", R"(column "ID": "x" isn't a number)"},
             {R"({"ID": ""})", "doesn't allow null"},
             {R"({"Note": "a"})", R"(no column "ID"; the columns are: Note)"},
             {R"({"id": 1, "Id": 2})", "matches two columns"},
             {R"({"ID": 1, "Note": {}})", "is an object"},
             {R"({"ID": 1, "Items": [{"Qty": 1}, {"Qty": "z"}]})", R"(column "Items[1].Qty": "z")"},
             {R"({"ID": 1, "Items": [{}]})", R"(column "Items[0]": there is no column "Qty")"},
             {R"({"ID": 1, "Items": "[{"})", "isn't valid JSON"},
             {R"({"ID": 1, "Items": 5})", "isn't a table"},
             {"[1, 2]", "has 2 cells, but the schema has 3"},
             {"7", "must be an object or an array"},
         }) {
        CHECK_THROWS_WITH(schema.apply(row), Contains(message));
        CHECK(schema.apply(R"({"ID": 1})") == R"({"ID":1,"Note":null,"Items":null})");
    }
}

TEST_CASE("columns that differ in letter case alone don't share a cell") {
    auto schema = schemaOf(R"({"Columns": [{"Name": "id", "DataType": 2, "AllowNull": true},
                                           {"Name": "ID", "DataType": 1, "AllowNull": true}]})");
    CHECK(schema.apply(R"({"ID": 1})") == R"({"ID":1,"id":null})");
    CHECK_THROWS_WITH(schema.apply(R"({"Id": 1})"), Contains("two of the schema's columns"));
}

TEST_CASE("a bad schema is refused with its path") {
    for (const auto& [column, message] : Pairs{
             {R"("DataType": 10)", "Schema.Columns[0].DataType: must be one of"},
             {R"("DataTyp": 1)", R"(DataTyp: unknown key; did you mean "DataType"?)"},
             {R"("DataType": 1, "AlowNull": false)", "did you mean \"AllowNull\""},
             {R"("DataType": 1, "Nullable": false)", "did you mean \"AllowNull\""},
             {R"("type": 1, "constraint": {"allowNull": false})", "did you mean \"Constraints\""},
             {R"("type": 1, "constraints": {"allow_null": false})", "constraints.allow_null: unknown key"},
             {R"("DataType": 7, "Shema": {"Columns": []})", "did you mean \"Schema\""},
             {R"("DataType": 1, "type": 2)", "given twice"},
             {R"("DataType": 1, "AllowNull": "no")", "AllowNull: must be"},
             {R"("DataType": 1}, {"Name": "A", "DataType": 1)", "declared twice"},
         }) {
        CHECK_THROWS_WITH(schemaOf(concat(R"({"Columns": [{"Name": "A", )", column, "}]}")), Contains(message));
    }
    CHECK_THROWS_WITH(schemaOf("{}"), "Schema.Columns: is missing");
    CHECK_THROWS_WITH(schemaOf(orders, {.decimal = ";"}), Contains("--decimal"));
    CHECK_THROWS_WITH(schemaOf(orders, {.dateFormat = "dd/MM/yyyy"}), Contains("--date-format"));
}

TEST_CASE("numbers convert as people type them, and keep their digits") {
    for (const auto& [text, number] : Pairs{
             {" 12 ", "12"},
             {"+5", "5"},
             {"007", "7"},
             {"25.50", "25.50"},
             {"1 234,56", "1234.56"},
             {"1\u00A0234,5", "1234.5"},
             {"1.234,56", "1234.56"},
             {"1,234.56", "1234.56"},
             {"1'234.5", "1234.5"},
             {"1,234,567", "1234567"},
             {"1.234", "1.234"},
             {"12,34,567.8", "1234567.8"},
             {"0,123", "0.123"},
             {"1234,567", "1234.567"},
             {"-.5", "-0.5"},
             {"\u22123,5", "-3.5"},
             {"(2.50)", "-2.50"},
             {"2.50-", "-2.50"},
             {"1,5E+03", "1.5E+03"},
             {" ", "null"},
         }) {
        CHECK(convert("decimal", text) == number);
    }
    for (const char* text :
         {"NaN", "-",  ".",   "e5",  "1e",  "1,2,3", "1.2.3", "1 2",        "12,34.5", "1.234,5.6",
          "5%",  "$5", "--5", "+-5", "-5-", "()",    "0x10",  "31.12.2026", "1,234,",  "1 234,567.8"}) {
        CAPTURE(text);
        CHECK_THROWS_WITH(convert("double", text), Contains("isn't a number"));
    }
    CHECK(convert("int", "123456789012345678901234") == "123456789012345678901234");
    CHECK(convertJson("int", "5.00") == "5");
    CHECK(convertJson("string", "1.10") == R"("1.10")");
    CHECK_THROWS_WITH(convertJson("int", "5.5"), Contains("isn't a whole number"));
    CHECK_THROWS_WITH(convert("int", "1.23457E+11"), Contains("exponent"));
}

TEST_CASE("a number with two readings needs the decimal mark") {
    CHECK_THROWS_WITH(convert("decimal", "1,234"), Contains("Decimal (--decimal)"));
    CHECK_THROWS_WITH(convert("decimal", "1.234", {.decimal = "either"}), Contains("Decimal (--decimal)"));
    CHECK_THROWS_WITH(convert("decimal", "1.5", {.decimal = ","}), Contains("Decimal (--decimal)"));
    CHECK(convert("decimal", "1,234", {.decimal = ","}) == "1.234");
    CHECK(convert("decimal", "1,234", {.decimal = "."}) == "1234");
    CHECK(convert("decimal", "1.234", {.decimal = ","}) == "1234");
    CHECK(convertJson("decimal", "1.234", {.decimal = ","}) == "1.234");
}

TEST_CASE("dates come out as ISO 8601") {
    for (const auto& [text, iso] : Pairs{
             {"2026-12-31 17:00:00.1234567+02:00", "2026-12-31T17:00:00.1234567+02:00"},
             {"2026-03-04", "2026-03-04"},
             {"31.12.2026", "2026-12-31"},
             {"3. 4. 2026 8:05", "2026-04-03T08:05:00"},
             {"12/31/2026 5:00 PM", "2026-12-31T17:00:00"},
             {"31/12/2026 12:30:15.5\u202Fam", "2026-12-31T00:30:15.5"},
             {"04/04/2026", "2026-04-04"},
             {"2026/12/31", "2026-12-31"},
             {"20261231", "2026-12-31"},
             {"31 Dec 2026", "2026-12-31"},
             {"March 4th, 2026 5pm", "2026-03-04T17:00:00"},
             {"Thu, 31 Dec 2026 17:00:00 GMT", "2026-12-31T17:00:00Z"},
         }) {
        CHECK(convert("datetime", text) == json::quote(iso));
    }
    for (const char* text : {"03/04/2026", "03-04-2026", "31/12/26", "12.31.2026", "2026-02-30", "46095", "soon",
                             "31.12.2026 25:00", "31.12.2026 5", "31.12.2026 13:00 PM", "31.12.2026 5:00 EST"}) {
        CAPTURE(text);
        CHECK_THROWS_WITH(convert("datetime", text), Contains("DateFormat (--date-format)"));
    }
}

TEST_CASE("a date format decides, and ISO passes beside it") {
    const auto read = [](const char* format, const char* text) {
        return json::Document(convert("datetime", text, {.dateFormat = format}))->text();
    };
    CHECK(read("%d/%m/%Y", "03/04/2026") == "2026-04-03");
    CHECK(read("%-m/%-d/%y", "3/4/26") == "2026-03-04");
    CHECK(read("%d/%m/%Y", "03/04/2026 7:15") == "2026-04-03T07:15:00");
    CHECK(read("%d/%m/%Y", "2026-04-03T01:02Z") == "2026-04-03T01:02Z");
    CHECK(read("%Y-%d-%m", "2026-03-04") == "2026-04-03");
    CHECK(read("%m/%d/%Y %I:%M %p", "03/04/2026 5:07 PM") == "2026-03-04T17:07:00");
    CHECK(read("%d %b %Y %T %z", "03 Apr 2026 01:02:03.25 -0330") == "2026-04-03T01:02:03.25-03:30");
    for (const char* text : {"12/31/2026", "03/04/26", "03/04/20261", "03/04/2026 x", "31/02/2026"}) {
        CHECK_THROWS_WITH(read("%d/%m/%Y", text), Contains("%d/%m/%Y"));
    }
}

TEST_CASE("booleans, Base64 and JSON cells") {
    CHECK(convert("bool", GENERATE("TRUE", " yes", "1", "Y")) == "true");
    CHECK(convertJson("bool", "0") == "false");
    CHECK_THROWS_WITH(convert("bool", "2"), Contains("isn't true or false"));
    CHECK(convert("base64", "QUJD\r\nRA==") == R"("QUJDRA==")");
    CHECK_THROWS_WITH(convert("base64", "a\"bc"), Contains("isn't Base64"));
    CHECK(convert("json", "[1.0]") == R"("[1.0]")");
    CHECK(convert("json", "[1.0,\n2]", {.textCells = true}) == "[1.0,2]");
    CHECK_THROWS_WITH(convert("json", "word", {.textCells = true}), Contains("isn't valid JSON"));
}
