// What the vendor's manual of the endpoint connector shows by example.
#include "host.hpp"

using namespace epc;
using namespace epc::test;

namespace {

const std::string alice = R"({"ID":1,"Name":"Alice","Items":[{"ID":1},{"ID":2}]})";
const std::string bob = R"({"ID":2,"Name":"Bob","Items":[{"ID":3},{"ID":4}]})";
const std::string both = alice + "\n" + bob;

const std::string customer = R"("Data": ["{", "  \"CustomerID\": ${input.ID},", "  \"CustomerName\": ${input.Name},",
                                         "  \"IsActive\": true,", "  \"ItemIDs\": ${input.Items}", "}"])";
const std::string aliceAsCustomer =
    R"({"CustomerID":1,"CustomerName":"Alice","IsActive":true,"ItemIDs":[{"ID":1},{"ID":2}]})";
const std::string bobAsCustomer =
    R"({"CustomerID":2,"CustomerName":"Bob","IsActive":true,"ItemIDs":[{"ID":3},{"ID":4}]})";

const Reply created = {
    "HTTP/1.1 201 Created\r\nTransfer-Encoding: chunked\r\nConnection: keep-alive\r\nCache-Control: private\r\n"
    "Date: Thu, 17 Feb 2022 19:58:36 GMT\r\nServer: nginx/1.14.1\r\nX-AspNet-Version: 4.0.30319\r\n"
    "X-Powered-By: ASP.NET\r\n\r\n16\r\n{\n    \"Success\":true\n}\r\n0\r\n\r\n"};
const std::string createdHead =
    R"({"StatusCode":"201","Headers":[{"Key":"Transfer-Encoding","Value":"chunked"},)"
    R"({"Key":"Connection","Value":"keep-alive"},{"Key":"Cache-Control","Value":"private"},)"
    R"({"Key":"Date","Value":"Thu, 17 Feb 2022 19:58:36 GMT"},{"Key":"Server","Value":"nginx/1.14.1"},)"
    R"({"Key":"X-AspNet-Version","Value":"4.0.30319"},{"Key":"X-Powered-By","Value":"ASP.NET"}],)";

}  // namespace

TEST_CASE("cell placeholders in bulk give an array with an element for each row") {
    Server server;
    const Result result = run({.step = customer, .url = server.url(), .rows = both, .bulk = true});
    CHECK(server.bodies() == Lines{"[" + aliceAsCustomer + "," + bobAsCustomer + "]"});
    CHECK(result.rows.size() == 1);
    CHECK(result.counts() == "2/0/0/0");
}

TEST_CASE("row by row is the default, with one POST and one output row for each input row") {
    Server server;
    const Result result = run({.step = customer, .url = server.url("/orders"), .rows = both});
    CHECK(server.bodies() == Lines{aliceAsCustomer, bobAsCustomer});
    CHECK(server.requests().at(0).head ==
          concat("POST /orders HTTP/1.1\r\nHost: ", server.url("").substr(7),
                 "\r\nUser-Agent: endpoint-connector\r\nAccept: */*\r\nAccept-Encoding: gzip, deflate\r\n"
                 "Content-Type: application/json\r\nContent-Length: ",
                 aliceAsCustomer.size(), "\r\n\r\n"));
    CHECK(result.column("StatusCode") == Lines{"200", "200"});
    CHECK(result.status() == "FinishedSuccess");
}

TEST_CASE("${input} is the whole input, under its column names") {
    Server server;
    const Result result = run({.step = R"("Data": "${input}")", .url = server.url(), .rows = both, .bulk = true});
    CHECK(server.bodies() == Lines{"[" + alice + "," + bob + "]"});
    CHECK(result.column("StatusCode") == Lines{"200"});
}

TEST_CASE("a Complex cell alone gives its own rows") {
    Server server;
    const Result result =
        run({.step = R"("Data": "${input.Items}")", .url = server.url(), .rows = alice, .bulk = GENERATE(true, false)});
    CHECK(server.bodies() == Lines{R"([{"ID":1},{"ID":2}])"});
    CHECK(result.counts() == "1/0/0/0");
}

TEST_CASE("the input schema's types decide how cells are written") {
    const std::string schema = GENERATE(
        R"({"Columns":[{"Name":"ID","DataType":1},{"Name":"Name","DataType":2},
                       {"Name":"Items","DataType":7,"Schema":{"Columns":[{"Name":"ID","DataType":1}]}}]})",
        R"({"columns":[{"name":"ID","type":"int"},{"name":"Name","type":"string","constraints":{"allowNull":false}},
                       {"name":"Items","type":"json"}]})");
    Server server;
    run({.step = customer,
         .url = server.url(),
         .rows = R"({"ID":"1","Name":"Alice","Items":"[{\"ID\":1},{\"ID\":2}]"})",
         .input = R"("TextCells":true,"Schema":)" + schema});
    CHECK(server.bodies() == Lines{aliceAsCustomer});
}

TEST_CASE("the body is XML if the endpoint's content type is") {
    Server server;
    run({.step = R"("Data": "<c id=\"${input.ID}\">${input.Name}</c>")",
         .url = server.url(),
         .rows = both,
         .bulk = true,
         .endpoint = R"("ContentType":"xml")"});
    CHECK(server.bodies() == Lines{R"(<rows><c id="1">Alice</c><c id="2">Bob</c></rows>)"});
    CHECK(server.requests().at(0).header("Content-Type") == "application/xml");
}

TEST_CASE("Base64 output has the status, the headers in their order, and the content") {
    Server server({created});
    CHECK(
        run({.url = server.url(), .rows = alice}).rows ==
        Lines{createdHead + R"("Content":"ewogICAgIlN1Y2Nlc3MiOnRydWUKfQ==","ContentText":null,"ContentJSON":null})"});
}

TEST_CASE("Text output fills ContentText instead") {
    Server server({created});
    const std::string format = GENERATE("2", R"("Text")");
    CHECK(run({.step = R"("OutputEncoding":"UTF-8","OutputFormat":)" + format, .url = server.url(), .rows = alice})
              .rows ==
          Lines{createdHead + R"("Content":null,"ContentText":"{\n    \"Success\":true\n}","ContentJSON":null})"});
}

TEST_CASE("GET needs no input and sends no body") {
    Server server({reply(200, "[]")});
    const Result result =
        run({.step = R"("RequestType":"get")", .url = server.url("/api/endpoint/acme/sales/customers")});
    const Request request = server.requests().at(0);
    CHECK(request.head.starts_with("GET /api/endpoint/acme/sales/customers HTTP/1.1\r\n"));
    CHECK_FALSE(request.header("Content-Length"));
    CHECK(result.column("Content") == Lines{"W10="});
    CHECK(result.counts() == "1/0/0/0");
}

TEST_CASE("placeholders can change the configuration too") {
    Server server;
    run({.step = R"("RequestType":"get","Path":"/${input.ObjectID}")",
         .url = server.url("/objects"),
         .rows = R"({"ObjectID":42})"});
    CHECK(server.targets() == Lines{"/objects/42"});
}

TEST_CASE("the task run's ID goes into int-parent-taskrun-id, if the host gives one") {
    Server server;
    run({.url = server.url(), .rows = alice, .start = R"("TaskRunId":4711)"});
    run({.url = server.url(), .rows = alice});
    CHECK(server.requests().at(0).header("int-parent-taskrun-id") == "4711");
    CHECK_FALSE(server.requests().at(1).header("int-parent-taskrun-id"));
}

TEST_CASE("GET New data tells apart records of one timestamp by their IDs") {
    const std::string first = R"({"ID":"a","Created":"2026-10-23T09:15:00Z","Data":1})";
    const std::string second = R"({"ID":"b","Created":"2026-10-23T09:15:00Z","Data":2.50})";
    Server server([&](const Request& request) {
        return reply(200,
                     request.parameter("since") > "2026-10-23T09:15:00Z" ? "[]" : "[" + second + "," + first + "]");
    });
    Job job{.step = R"("RequestType":"getnewdata","OutputFormat":3)",
            .url = server.url(),
            .start = R"("Checkpoint":{"LastRead":{"IDs":["a"],"Received":"2026-10-23T09:15:00Z"}})"};
    const Result result = run(job);
    CHECK(server.targets().at(0) == "/?since=2026-10-23T09%3A15%3A00Z&limit=1000");
    CHECK(result.column("ContentJSON") == Lines{"[" + second + "]"});
    CHECK_THAT(result.checkpoints.back(),
               Contains(R"("LastRead":{"IDs":["a","b"],"Received":"2026-10-23T09:15:00Z"})"));

    job.start = R"("Checkpoint":)" + result.checkpoints.back();
    const Result again = run(job);
    CHECK(again.rows.empty());
    CHECK(again.status() == "FinishedNoData");
}
