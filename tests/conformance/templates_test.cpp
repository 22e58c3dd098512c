#include "host.hpp"

using namespace epc;
using namespace epc::test;

namespace {

std::string withData(std::string_view source) {
    return "\"Data\":" + json::quote(source);
}

/// The bodies that the server got.
Lines bodiesOf(Job job) {
    Server server;
    job.url = server.url();
    const Result result = run(job);
    CHECK(result.error() == "null");
    return server.bodies();
}

/// Why the job's one row is refused. Nothing may be sent for it.
std::string inputErrorOf(Job job) {
    Server server;
    job.url = server.url();
    const Result result = run(job);
    CHECK(server.count() == 0);
    CHECK(result.status() == "FailedInput");
    return result.rejects.at(0).message;
}

const std::string xml = R"(,"DataContentType":"xml")";
const std::string twoRows = "{\"ID\":1,\"Name\":\"Alice\",\"Items\":[1,2]}\n{\"ID\":2,\"Name\":\"Bob\",\"Items\":[3]}";

}  // namespace

TEST_CASE("each kind of template, row by row and in bulk") {
    const std::string first = R"({"ID":1,"Name":"Alice","Items":[1,2]})";
    const std::string second = R"({"ID":2,"Name":"Bob","Items":[3]})";
    const std::string list = "[" + first + "," + second + "]";
    const auto [source, rowByRow, bulk] = GENERATE_COPY(table<std::string, Lines, std::string>({
        {R"({"N": ${input.Name}})", {R"({"N":"Alice"})", R"({"N":"Bob"})"}, R"([{"N":"Alice"},{"N":"Bob"}])"},
        {R"({"N": $<input.Name>})", {R"({"N":"Alice"})", R"({"N":"Bob"})"}, R"([{"N":"Alice"},{"N":"Bob"}])"},
        {"${input}", {first, second}, list},
        {" $<input>\n", {first, second}, list},
        {"${input.Items}", {"[1,2]", "[3]"}, "[1,2,3]"},
        {"${input.ID}", {"1", "2"}, "[1,2]"},
        {R"({"rows": ${input}})",
         {R"({"rows":)" + first + "}", R"({"rows":)" + second + "}"},
         R"({"rows":)" + list + "}"},
        {R"([${input[0].ID}, ${input}, ${input}])",
         {"[1," + first + "," + first + "]", "[2," + second + "," + second + "]"},
         "[1," + list + "," + list + "]"},
        {R"({"text": "${input}"})",
         {R"({"text":)" + json::quote(first) + "}", R"({"text":)" + json::quote(second) + "}"},
         R"({"text":)" + json::quote(list) + "}"},
        {R"({"fixed": "a b"})", {R"({"fixed":"a b"})", R"({"fixed":"a b"})"}, R"({"fixed":"a b"})"},
        {"", {"", ""}, ""},
    }));
    CAPTURE(source);
    CHECK(bodiesOf({.step = withData(source), .rows = twoRows}) == rowByRow);
    CHECK(bodiesOf({.step = withData(source), .rows = twoRows, .bulk = true}) == Lines{bulk});
}

TEST_CASE("zero rows, one row and no input") {
    const std::string cells = withData(R"({"N": ${input.Name}})");
    CHECK(bodiesOf({.step = cells, .rows = R"({"Name":"A"})", .bulk = true}) == Lines{R"([{"N":"A"}])"});
    CHECK(bodiesOf({.step = cells + R"(,"WrapSingleRow":true)", .rows = R"({"Name":"A"})"}) == Lines{R"([{"N":"A"}])"});
    CHECK(bodiesOf({.step = cells, .rows = "", .bulk = true}) == Lines{"[]"});
    CHECK(bodiesOf({.step = cells + R"(,"SkipEmpty":true)", .rows = "", .bulk = true}).empty());
    CHECK(bodiesOf({.step = withData("${input.L}"), .rows = "{\"L\":[]}\n{\"L\":[1]}\n{\"L\":[ ]}", .bulk = true}) ==
          Lines{"[1]"});
    CHECK(bodiesOf({.step = withData(R"({"go": true})")}) == Lines{R"({"go":true})"});
    CHECK(run({.rows = "\n \n"}).status() == "NothingToProcess");
    CHECK_THAT(inputErrorOf({.step = cells}), Contains("there is no input"));
}

TEST_CASE("the column's type decides, and numbers keep their digits") {
    const std::string row = R"({"Zip":"007","Net":25.50,"Ref":123456789012345678901234,"No":null,"T":"${input.Zip}"})";
    CHECK(bodiesOf({.step = withData("[${input.Zip},${input.Net},${input.Ref},${input.No},${input.T}]"),
                    .rows = row}) == Lines{R"(["007",25.50,123456789012345678901234,null,"${input.Zip}"])"});
    CHECK(bodiesOf({.step = withData(R"("${input.Zip}|${input.Net}|${input.No}|")"), .rows = row}) ==
          Lines{R"("007|25.50||")"});
}

TEST_CASE("text inside a JSON string arrives as those very characters") {
    const std::string code = "a\x1F\t\"é😀\\";
    const Lines bodies = bodiesOf({.step = withData(R"({"t": "Scan: ${input.Code}", "o": "${input.Object}"})"),
                                   .rows = concat(R"({"Object":{"k":"v\n"},"Code":)", json::quote(code), '}')});
    const json::Document body(bodies.at(0));
    CHECK(body["t"].text() == "Scan: " + code);
    CHECK(body["o"].text() == R"({"k":"v\n"})");
}

TEST_CASE("placeholders reach deeper, name any column, and can be optional") {
    const std::string row = R"({"A":{"B":[10,{"C":true}]},"Unit price":2,"číslo":3,"x":4,"X":5})";
    CHECK(bodiesOf({.step = withData(
                        R"([${input.A.B[0]}, ${input.a.b[1].c}, ${input["Unit price"]}, ${input.ČÍSLO}, ${input.X},
                                     ${input.Gone?}, ${input.A.B[7].D?}, "${input['Unit price']}"])"),
                    .rows = row}) == Lines{R"([10,true,2,3,5,null,null,"2"])"});
    CHECK(bodiesOf({.step = withData("[${input.A},${input.B}]"), .rows = "{\"A\":1,\"B\":2}\n{\"B\":3,\"A\":4}"}) ==
          Lines{"[1,2]", "[4,3]"});
}

TEST_CASE("parameters, host variables and escapes") {
    Job job{.step = withData(R"([${count}, ${name}, "${#Region}", "$${input} $$<input> 5$< $<price> #{a b} $"])") +
                    R"(,"Parameters":{"count":1.50,"name":"x"})",
            .host = R"("Variables":{"Region":"EU"})"};
    CHECK(bodiesOf(job) == Lines{R"([1.50,"x","EU","${input} $<input> 5$< $<price> #{a b} $"])"});
    job.start = R"("Parameters":{"count":"20","name":"007"})";
    CHECK(bodiesOf(job).at(0).starts_with(R"([20,"007",)"));
    job.start = R"("Parameters":{"count":"many"})";
    CHECK_THAT(refusalOf(job), Contains("Parameters.count: must be of type number"));
    job.start = R"("Parameters":{"cuont":2})";
    CHECK_THAT(refusalOf(job), Contains("did you mean \"count\""));
}

TEST_CASE("RowTemplate shapes the rows inside ${input}") {
    const std::string shape = R"(,"RowTemplate":"{\"n\": ${input.Name}}")";
    CHECK(bodiesOf({.step = withData(R"({"rows": ${input}})") + shape, .rows = twoRows, .bulk = true}) ==
          Lines{R"({"rows":[{"n":"Alice"},{"n":"Bob"}]})"});
    CHECK(bodiesOf({.step = withData("${input}") + shape, .rows = twoRows}) ==
          Lines{R"({"n":"Alice"})", R"({"n":"Bob"})"});
}

TEST_CASE("XML bodies") {
    const std::string row = R"({"ID":1,"Unit price":2.50,"No":null,"Items":[{"A":"<&>"},7]})";
    const std::string element =
        "<row><ID>1</ID><Unit_x0020_price>2.50</Unit_x0020_price><No/><Items><row><A>&lt;&amp;&gt;</A></row><row>7</"
        "row></Items></row>";
    CHECK(bodiesOf({.step = withData("${input}") + xml, .rows = row}) == Lines{element});
    CHECK(bodiesOf({.step = withData("${input}") + xml, .rows = row, .bulk = true}) ==
          Lines{"<rows>" + element + "</rows>"});
    CHECK(bodiesOf({.step = withData("<all>$<input></all>") + xml, .rows = row, .bulk = true}) ==
          Lines{"<all>" + element + "</all>"});
    CHECK(bodiesOf({.step = withData("${input.Items}") + xml, .rows = twoRows, .bulk = true}) ==
          Lines{"<rows><row>1</row><row>2</row><row>3</row></rows>"});
    CHECK(bodiesOf({.step = withData("<price>$<input.ID>$</price>") + xml +
                            R"(,"XMLHeader":"<?xml version=\"1.0\"?><p>","XMLFooter":"</p>")",
                    .rows = twoRows,
                    .bulk = true}) == Lines{R"(<?xml version="1.0"?><p><price>1$</price><price>2$</price></p>)"});
    CHECK(bodiesOf({.step = withData("<a b='${input.T}'>${input.T}<![CDATA[<${input.T}>]]></a>") + xml,
                    .rows = R"({"T":"'\"\r\n]]>"})"}) ==
          Lines{"<a b='&apos;&quot;&#13;&#10;]]&gt;'>'\"&#13;\n]]&gt;<![CDATA[<]]>'\"&#13;\n]]&gt;<![CDATA[>]]></a>"});
}

TEST_CASE("values in the path, the query and headers stay text") {
    Server server;
    const std::string filter = R"([{"f":"R&D + 5%"}])";
    run({.step = R"("RequestType":"get","Path":"a b/${input.Key}/%2F?x=${input.Key}",
                    "QueryParams":[{"key":"f[0]","value":"${input.Filter}"},{"key":"fixed","value":"a&b ${input.No}"},
                                   {"key":"gone","value":"${input.No}"},{"key":"n","value":5},{"key":"null","value":null}],
                    "Headers":[{"key":"X-Key","value":"=?${input.Key}"},{"key":"X-Gone","value":"${input.No}"},
                               {"key":"x-both","value":"step"},{"key":"Accept","value":"text/csv"}])",
         .url = server.url("/base%2F/?v=1"),
         .rows = concat(R"({"Key":"a/b?c#d é","No":null,"Filter":)", json::quote(filter), '}'),
         .endpoint = R"("Headers":[{"key":"X-Both","value":"endpoint"},{"key":"X-Own","value":"1"}])"});
    const Request request = server.requests().at(0);
    CHECK(request.target ==
          "/base%2F/a%20b/a%2Fb%3Fc%23d%20%C3%A9/%2F?x=a%2Fb%3Fc%23d%20%C3%A9&v=1"
          "&f%5B0%5D=%5B%7B%22f%22%3A%22R%26D%20%2B%205%25%22%7D%5D&fixed=a%26b%20&n=5");
    CHECK(request.parameter("f%5B0%5D") == filter);
    CHECK(request.head.ends_with(
        "gzip, deflate\r\nX-Own: 1\r\nX-Key: =?a/b?c#d é\r\nx-both: step\r\nAccept: text/csv\r\n\r\n"));
    CHECK_THAT(request.head, !Contains("*/*"));
}

TEST_CASE("a row that can't be rendered is an input error that names the cause") {
    const std::string path = R"("RequestType":"delete","Path":"/orders/${input.V}")";
    const auto [step, row, cause] = GENERATE_COPY(table<std::string, std::string, std::string>({
        {withData("${input.Nmae}"), R"({"ID":1,"Name":"x"})",
         R"(${input.Nmae}: there is no column "Nmae"; the columns are: ID, Name)"},
        {withData("${input.id}"), R"({"ID":1,"Id":2})", "matches two columns"},
        {withData("${input.A}"), R"({"A":1,"A":2})", "matches two columns"},
        {withData("${input.A[2]}"), R"({"A":[1]})", "no element 2 in an array of 1"},
        {R"("Headers":[{"key":"X","value":"${input.V}"}])", R"({"V":"a\r\nX-Evil: 1"})",
         "a header can't hold a line break"},
        {path, R"({"V":".."})", R"(can't be "..")"},
        {path, R"({"V":"."})", R"(can't be ".")"},
        {path, R"({"V":""})", R"(can't be "")"},
        {path, R"({"V":null})", "the value is null"},
        {withData("<a>${input.V}</a>") + xml, R"({"V":"\u0001"})", "XML can't hold the character U+0001"},
        {"", R"({"A":[1,,2]})", "isn't valid JSON at byte 9"},
        {"", R"({"A":1} {"A":2})", "more text follows"},
        {"", "{\"A\":\"\xE9\"}", "isn't UTF-8"},
        {"", "[1]", "must be an object"},
        {"", R"({"A":)" + std::string(300, '[') + std::string(300, ']') + "}", "MaxDepth"},
    }));
    CHECK_THAT(inputErrorOf({.step = step, .rows = row}), Contains(cause));
}

TEST_CASE("a template that can't give a well-formed body is refused with its place") {
    const auto [step, cause] = GENERATE(table<std::string, std::string>({
        {withData("{\n  \"a\": ${input.A}\n  \"b\": 1\n}"), "Step.Data: line 3, column 3: this can't give valid JSON"},
        {withData(R"({${input.A}: 1})"), "line 1, column 2"},
        {withData(R"([-${input.A}])"), "can't give valid JSON"},
        {withData(R"("\${input.A}")"), "no valid escape"},
        {withData("[${input.Unit price}]"), "line 1, column 15: in a placeholder"},
        {withData("${input[1].A}"), "only the first"},
        {withData("${Input.A}"), "write input in lower case"},
        {withData("${missing}"), "the parameter \"missing\" has no default"},
        {withData("${#Region}"), "no such variable"},
        {withData("[#{id}]"), "no expression of that name"},
        {withData("<a>${input.A}</b>") + xml, "can't give well-formed XML"},
        {withData("<a/><b/>") + xml, "can't give well-formed XML"},
        {withData("<a>x & y</a>") + xml, "can't give well-formed XML"},
        {withData("<!DOCTYPE a><a/>") + xml, "DOCTYPE"},
        {withData("<${input.A}/>") + xml, "only in text or in an attribute's quotes"},
        {R"("XMLFooter":"</x>")" + xml, "Step.XMLHeader"},
        {withData("{}") + R"(,"RowTemplate":"{}")", "Data has no ${input}"},
    }));
    CHECK_THAT(refusalOf({.step = step, .rows = ""}), Contains(cause));
}

TEST_CASE("in bulk, a cell outside the rows is refused with a hint") {
    const std::string step = GENERATE(withData(R"({"id": ${input.ID}, "rows": ${input}})"), R"("Path":"${input.ID}")",
                                      R"("Headers":[{"key":"X","value":"${input.ID}"}])",
                                      R"("QueryParams":[{"key":"x","value":"${input.ID}"}])");
    CHECK_THAT(refusalOf({.step = step, .rows = "", .bulk = true}), Contains("write ${input[0].ID}"));
}

TEST_CASE("a schema checks cells, and makes a missing nullable column null") {
    const std::string schema =
        R"("Schema":{"Columns":[{"Name":"ID","DataType":"int"},{"Name":"Note","DataType":2,"AllowNull":true}]})";
    CHECK(bodiesOf({.step = withData("[${input.ID},${input.Note}]"), .rows = R"({"ID":"5"})", .input = schema}) ==
          Lines{"[5,null]"});
    CHECK_THAT(inputErrorOf({.rows = R"({"ID":"five"})", .input = schema}), Contains("ID") && Contains("five"));
    CHECK_THAT(refusalOf({.input = R"("Schema":{"Columns":[{"Name":"ID","DataType":"itn"}]})"}),
               Contains("Input.Schema.Columns[0]"));
}
