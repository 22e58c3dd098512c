#include <fcntl.h>

#include <catch2/catch.hpp>
#include <list>
#include <set>
#include <thread>

#include "harness.hpp"
#include "support/instant.hpp"
#include "support/json_writer.hpp"

using namespace epc;
using namespace epc::sim::platform;
using namespace epc::sim::platform::test;
using Catch::Contains;
using Catch::StartsWith;
using Texts = std::vector<std::string>;

namespace {

const std::string orders = "/api/endpoint/acme/sales/orders";
const std::string postHead = "POST " + orders + " HTTP/1.1\r\n";
const Headers asJson = {{"Content-Type", "application/json"}};

struct Running {
    Folder folder;
    Platform platform{{.directory = folder.path}};
    Client client{platform.url()};

    std::string exchange(std::string_view bytes) const { return RawClient(platform.url(), bytes).finish(); }
};

std::string unquoted(const std::string& json) {
    return json::Document(json)->text();
}

}  // namespace

TEST_CASE_METHOD(Running, "A record comes back byte for byte") {
    const std::string body = R"([ {"n": 25.50, "id": 123456789012345678901234, "s": "'; -- <&> \u00e9"}, 2 ])";
    const Answer posted = client.send("POST", orders, body, asJson);
    CHECK(posted.status == 201);
    CHECK(parseHttpDate(posted.headers.at("Date")));
    CHECK(client.list(orders) == Texts{body});
    CHECK(client.list("/api/endpoint/acme/sales/other").empty());

    const Answer record = client.get(orders + "/" + posted["ID"]);
    CHECK(record["Data"] == body);
    CHECK_THAT(record["Created"], Catch::Matches(R"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z)"));

    const std::string xml = "<a b=\"'; --\">&lt;&amp;&gt;\n</a>";
    const std::string oddEndpoint = "/api/endpoint/acme/';%20--/%3C&%3E";
    client.send("POST", oddEndpoint, xml, {{"Content-Type", "application/xml"}});
    CHECK(client.list(oddEndpoint) == Texts{json::quote(xml)});
}

TEST_CASE_METHOD(Running, "PUT and DELETE act on one record of one endpoint") {
    const std::string id = client.post(orders, "[1]")["ID"];
    const std::string created = client.get(orders + "/" + id)["Created"];
    CHECK(client.send("PUT", orders + "/" + id, "[2]").status == 200);
    CHECK(client.get(orders + "/" + id)["Data"] == "[2]");
    CHECK(client.get(orders + "/" + id)["Created"] == created);
    for (const char* method : {"GET", "PUT", "DELETE"}) {
        CHECK(client.send(method, "/api/endpoint/acme/sales/other/" + id, "[3]").status == 404);
    }
    CHECK(client.send("DELETE", orders + "/" + id).status == 204);
    CHECK(client.get(orders + "/" + id)["Error"] == "acme/sales/orders has no record " + id);
}

TEST_CASE_METHOD(Running, "A listing starts at since, inclusive, and ends at limit") {
    for (const char* body : {"[1]", "[2]", "[3]", "[4]"}) {
        client.post(orders, body);
    }
    std::string second = unquoted(client.list(orders, "Created").at(1));
    CHECK(client.list(orders + "?since=" + second + "&limit=2") == Texts{"[2]", "[3]"});
    CHECK(client.list(orders + "?since=" + second.insert(second.size() - 1, "01")) == Texts{"[3]", "[4]"});
    CHECK(client.list(orders + "?since=0001-01-01T00:00:00%2B02:00").size() == 4);
    CHECK(client.list(orders + "?since=9999-12-31").empty());
}

TEST_CASE_METHOD(Running, "Created goes on from the latest record ever stored when the clock is behind") {
    folder.runSql("INSERT INTO records VALUES (41024448000000000, 'a/b/c', 'x', 1, '', '1'); DELETE FROM records");
    client.post(orders, "[1]");
    CHECK(client.list(orders, "Created") == Texts{"\"2100-01-01T00:00:00.0000001Z\""});
}

TEST_CASE_METHOD(Running, "A bad request is refused with its cause, and stores nothing") {
    CHECK_THAT(client.send("POST", orders, "{\n\"a\": tru}", asJson)["Error"], Contains("line 2, column 6"));
    CHECK(client.send("POST", orders, "", asJson).status == 400);
    CHECK(client.post(orders, "{oops}").status == 400);
    CHECK_THAT(client.post(orders, std::string(255, '[') + std::string(255, ']'))["Error"], Contains("limit of 254"));
    CHECK_THAT(client.post(orders, "caf\xE9")["Error"], Contains("isn't UTF-8 text: line 1, column 4"));
    CHECK_THAT(client.get(orders + "?since=yesterday")["Error"], StartsWith("since must be"));
    CHECK_THAT(client.get(orders + "?limit=-1")["Error"], StartsWith("limit must be"));
    CHECK(client.send("PATCH", orders, "{}").headers.at("Allow") == "GET, POST");
    CHECK(client.get("/api/endpoint/acme").status == 404);
    CHECK(client.get(orders + "%zz").status == 400);

    const std::string chunked = postHead + "Transfer-Encoding: chunked\r\n\r\n";
    CHECK_THAT(exchange(postHead + "Content-Length: 9\r\n\r\ntext"), Contains("cut short after 4 bytes"));
    CHECK_THAT(exchange(chunked + "4\r\ntext\r\n"), Contains("cut short after 4 bytes"));
    CHECK_THAT(exchange(chunked + "4\r\ntext\r\nzz\r\n\r\n"), StartsWith("HTTP/1.1 400"));
    CHECK_THAT(exchange(chunked + "4\r\ntext\r\nffffffffffffffff\r\n"), StartsWith("HTTP/1.1 413"));
    CHECK_THAT(exchange(postHead + "Content-Length: -1\r\n\r\n"), StartsWith("HTTP/1.1 400"));
    CHECK_THAT(exchange(postHead + "Content-Length: 536870913\r\n\r\n"), Contains("limit of 512 MiB"));
    CHECK_THAT(exchange(postHead + "X: " + std::string(9000, 'x')), Contains("limit of 8 KiB a line"));
    CHECK_THAT(exchange("hello\r\n\r\n"), StartsWith("HTTP/1.1 400"));
    CHECK(client.list(orders).empty());
}

TEST_CASE_METHOD(Running, "Chunks, 100 Continue and pipelined requests are understood") {
    RawClient raw(platform.url(), postHead + "Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n");
    CHECK(raw.receiveSome() == "HTTP/1.1 100 Continue\r\n\r\n");
    raw.send("2;x=y\r\n[1\r\n1\r\n]\r\n0\r\nTrailer: z\r\n\r\n" + postHead + "Content-Length: 3\r\n\r\n[2]");
    raw.finish();
    CHECK(client.list(orders) == Texts{"[1]", "[2]"});
}

TEST_CASE_METHOD(Running, "Large bodies and long listings are streamed whole") {
    const std::string large = concat("[\"", std::string(3 << 20, 'x'), "\"]");
    const std::string text(2 << 20, '"');
    const std::string id = client.post(orders, large)["ID"];
    client.post(orders, text);
    Texts expected{large, json::quote(text)};
    for (int number = 0; number < 300; ++number) {
        client.post(orders, expected.emplace_back(concat('[', number, std::string(2000, ' '), ']')));
    }
    CHECK((client.list(orders) == expected));
    CHECK(client.get(orders).headers.at("Transfer-Encoding") == "chunked");
    CHECK(exchange("GET " + orders + " HTTP/1.0\r\n\r\n").ends_with(client.get(orders).body));
    CHECK((client.get(orders + "/" + id)["Data"] == large));

    client.send("PUT", orders + "/unknown", large);
    CHECK(folder.countFiles("bodies") == 2);
    client.send("PUT", orders + "/" + id, "[]");
    CHECK(folder.countFiles("bodies") == 1);
}

TEST_CASE("1,024 kept-alive connections are all served, beside a stalled one, and don't delay the stop") {
    const Folder folder;
    std::list<RawClient> clients;
    const Platform platform({.directory = folder.path});
    const RawClient stalled(platform.url(), postHead + "Content-Length: 100\r\n\r\n[");
    while (clients.size() < 1024) {
        clients.emplace_back(platform.url(), "");
    }
    for (int round = 0; round < 2; ++round) {
        for (RawClient& client : clients) {
            client.send(postHead + "Content-Length: 2\r\n\r\n{}");
        }
        for (RawClient& client : clients) {
            const std::string answer = client.receiveSome();
            REQUIRE((answer.starts_with("HTTP/1.1 201") && answer.ends_with("\"}")));
        }
    }
    CHECK(Client(platform.url()).list(orders).size() == 2048);
}

TEST_CASE("An endpoint takes the credential of the method") {
    const Folder folder;
    const Credential reader{"Authorization", "Bearer r", "k9/z+Q="};
    const Platform platform({.directory = folder.path,
                             .endpoints = {{"acme/sales/orders", {{"GET", reader}, {"POST", {"X-Key", "a=?b"}}}},
                                           {"acme/sales/any", {{"*", reader}}}}});
    Client client(platform.url());
    CHECK(client.send("GET", orders, "", {{"authorization", "Bearer r"}}).status == 200);
    CHECK(client.get(orders + "?access_token=k9%2Fz%2BQ%3D").status == 200);
    CHECK(client.get(orders + "?access_token=other")["Error"] == "the endpoint's token is wrong");
    CHECK(client.get("/api/endpoint/acme//sales/%6Frders/").status == 403);
    CHECK(client.send("POST", orders, "{}", {{"X-Key", "a=?b"}}).status == 201);
    CHECK(client.send("POST", orders + "?access_token=", "{}", {{"Authorization", "Bearer r"}}).status == 403);
    CHECK(client.send("DELETE", orders + "/x", "", {{"Authorization", "Bearer r"}}).status == 403);
    CHECK(client.send("POST", "/api/endpoint/acme/sales/any", "{}", {{"Authorization", "Bearer r"}}).status == 201);
}

TEST_CASE("Beyond loopback, the platform needs a token") {
    const Folder folder;
    CHECK_THROWS_WITH(Platform({.directory = folder.path, .address = "0.0.0.0"}), Contains("needs a token"));
    const Platform platform({.directory = folder.path, .address = "0.0.0.0", .token = "t"});
    REQUIRE_THAT(platform.url(), StartsWith("http://127.0.0.1:"));
    Client client(platform.url());
    CHECK(client.get(orders)["Error"] == "the platform's token is missing");
    CHECK(client.post("/xmlRpcOverHttp/getTasks", "<getTasks/>").status == 403);
    CHECK(client.get(orders + "?access_token=t").status == 200);
    CHECK(client.send("GET", orders, "", {{"Authorization", "Bearer t"}}).status == 200);
}

TEST_CASE_METHOD(Running, "A start that can't succeed names the cause") {
    const auto port = toNumber<uint16_t>(split(platform.url(), ':').back()).value_or(0);
    CHECK_THROWS_WITH(Platform({.directory = folder.path, .port = port}), Contains("already in use"));
    CHECK_THROWS_WITH(Platform({.directory = folder.path, .address = "nowhere"}), Contains("isn't an IP address"));
    CHECK_THROWS_WITH(Platform({.directory = folder.path + "/platform.db"}), Contains("can't create the folder"));
    folder.runSql("PRAGMA user_version = 99");
    CHECK_THROWS_WITH(Platform({.directory = folder.path}), Contains("platform.db has format version 99"));
    const Folder other;
    File(other.path + "/platform.db", O_WRONLY | O_CREAT).write("some other file");
    CHECK_THROWS_WITH(Platform({.directory = other.path}), Contains("platform.db: file is not a database"));
}

TEST_CASE("A reader that follows two processes' writers misses no record") {
    const Folder folder;
    const ChildPlatform first({.directory = folder.path});
    const ChildPlatform second({.directory = folder.path});
    std::vector<std::jthread> writers;
    for (const std::string& url : {first.url, second.url, first.url, second.url}) {
        writers.emplace_back([url] {
            Client client(url);
            for (int count = 0; count < 200; ++count) {
                client.post(orders, "{}");
            }
        });
    }
    Client reader(first.url);
    std::set<std::string> seen;
    CHECK(eventually([&] {
        const std::string since = seen.empty() ? "2000-01-01" : unquoted(*seen.rbegin());
        const Texts page = reader.list(orders + "?since=" + since, "Created");
        seen.insert(page.begin(), page.end());
        return seen.size() == 800;
    }));
}

TEST_CASE("SIGKILL under 16 writers loses no acknowledged record") {
    const Folder folder;
    const std::string identity = Platform({.directory = folder.path}).identity();
    ChildPlatform child({.directory = folder.path});
    const Texts acknowledged = writeUntilKilled(child, [](Client& client) { return client.post(orders, "{}")["ID"]; });
    REQUIRE(acknowledged.size() >= 500);

    const Platform platform({.directory = folder.path});
    CHECK(platform.identity() == identity);
    Client client(platform.url());
    for (const std::string& id : acknowledged) {
        REQUIRE(client.get(concat(orders, '/', id)).status == 200);
    }
}
