#include <algorithm>
#include <atomic>
#include <utility>

#include <netinet/in.h>
#include <unistd.h>

#include "host.hpp"

using namespace epc;
using namespace epc::test;
using Then = Reply::Then;

namespace {

const std::string get = R"("RequestType":"get","OutputFormat":"Text")";
const std::string chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

/// A server that answers at once, and then reads no more or, if `drains`, the rest.
class EarlyAnswer {
public:
    EarlyAnswer(std::string answer, bool drains) {
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        REQUIRE(::bind(listener_, reinterpret_cast<sockaddr*>(&address), size) == 0);
        ::getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size);
        ::listen(listener_, 1);
        url = concat("http://127.0.0.1:", ntohs(address.sin_port));
        thread_ = std::thread([this, answer = std::move(answer), drains] {
            const int socket = ::accept(listener_, nullptr, nullptr);
            char buffer[4096];
            ssize_t count = ::recv(socket, buffer, sizeof buffer, 0);
            ::send(socket, answer.data(), answer.size(), MSG_NOSIGNAL);
            for (; drains && count > 0; count = ::recv(socket, buffer, sizeof buffer, 0)) {
                received_ += static_cast<size_t>(count);
            }
            ::close(socket);
        });
    }

    size_t finish() {
        thread_.join();
        ::close(listener_);
        return received_;
    }

    std::string url;

private:
    int listener_ = ::socket(AF_INET, SOCK_STREAM, 0);
    size_t received_ = 0;
    std::thread thread_;
};

}  // namespace

TEST_CASE("every framing is read, however its bytes are split") {
    Reply answer = GENERATE(reply(200, "hello"), Reply{chunked + "2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nTrailer: 1\r\n\r\n"},
                            Reply{chunked + "2 \r\nhe\r\n3\t  \r\nllo\r\n0 \r\nTrailer: 1\r\n\r\n"},
                            Reply{"HTTP/1.1 200 OK\r\nServer: a\r\nContent-Length\t : 5\r\n\r\nhello"},
                            Reply{"HTTP/1.1 200 OK\r\n\r\nhello", Then::close},
                            Reply{"HTTP/1.0 200 OK\r\nContent-Length: 5\r\n\r\nhello", Then::close},
                            Reply{"HTTP/1.1 200\r\nContent-Length: 5\r\n\r\nhello"},
                            Reply{"HTTP/1.1 200 OK\nContent-Length: 5\n\nhello"},
                            Reply{"HTTP/1.1 200 OK\r\nFolded: a\r\n b\r\nContent-Length: 5\n\r\nhello"},
                            Reply{"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" +
                                  reply(200, "hello").bytes},
                            reply(200, gzipped("hello"), "Content-Encoding: gzip\r\n"));
    answer.trickles = GENERATE(false, true);
    CAPTURE(answer.bytes, answer.trickles);
    Server server({answer});
    const Result result = run({.step = get, .url = server.url(), .rows = numberedRows(2)});
    CHECK(result.column("ContentText") == Lines{"hello", "hello"});
    CHECK_THAT(result.rows.at(0), !Contains("Trailer") && !Contains("Link"));
    CHECK(server.connections() == (answer.then == Then::close ? 2 : 1));
}

TEST_CASE("a cut or malformed answer is never a success") {
    const std::string packed = gzipped(std::string(1000, 'x'));
    const auto [bytes, cause] = GENERATE_COPY(table<std::string, std::string>({
        {"", "closed the connection without an answer"},
        {"HTTP/1.1 200 OK\r\nContent-Le", "cut short in its headers"},
        {"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhello", "cut short in its body"},
        {chunked + "5\r\nhel", "cut short in its body"},
        {chunked + "5\r\nhello\r\n", "cut short in its body"},
        {chunked + "5\r\nhello\r\n0\r\n", "cut short in its body"},
        {chunked + "zz\r\nhello\r\n0\r\n\r\n", "malformed"},
        {chunked + "5 5\r\nhello\r\n0\r\n\r\n", "malformed"},
        {chunked + "5\r\nhello\r\n0 x \r\n\r\n", "malformed"},
        {"HTTP/1.1 200 OK\r\nContent Length: 0\r\n\r\n", "malformed"},
        {"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length : 2\r\n\r\nab", "malformed"},
        {chunked + "2\r\nhello\r\n0\r\n\r\n", "malformed"},
        {"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab", "malformed"},
        {"HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n", "malformed"},
        {"HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", "Transfer-Encoding isn't supported"},
        {"HTTP/1.1 103 Early Hints\r\n\r\n", "cut short"},
        {"SSH-2.0-OpenSSH\r\n", "isn't HTTP"},
        {reply(200, packed.substr(0, packed.size() - 3), "Content-Encoding: gzip\r\n").bytes,
         "compressed body was cut short"},
        {"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + packed.substr(0, 15), "compressed body was cut short"},
        {reply(200, "plain", "Content-Encoding: gzip\r\n").bytes, "compressed body is damaged"},
        {"HTTP/1.1 200 OK\r\nX: " + std::string(300'000, 'x'), "MaxHeaderBytes"},
        {chunked + "5;" + std::string(300'000, 'x'), "MaxHeaderBytes"},
        {"HTTP/1.1 200 OK\r\nContent-Length: 5000000000\r\n\r\n", "MaxResponseBytes"},
    }));
    CAPTURE(bytes.substr(0, 200));
    Server server({Reply{bytes, Then::close}});
    const Result result = run({.url = server.url(), .rows = numberedRows(1)});
    CHECK(result.rows.empty());
    CHECK(result.counts() == "0/0/1/0");
    CHECK(result.rejects.at(0).kind == "technical");
    CHECK_THAT(result.error(), Contains(cause));
}

TEST_CASE("a body that ends with a reset isn't whole") {
    Server server({Reply{"HTTP/1.1 200 OK\r\n\r\nhel", Then::reset}});
    CHECK(run({.step = get, .url = server.url()}).counts() == "0/1/0/0");
}

TEST_CASE("bytes after an answer never become the next request's answer") {
    Server server({Reply{reply(200, "first").bytes + reply(200, "stray").bytes}, reply(200, "second")});
    CHECK(run({.step = get, .url = server.url(), .rows = numberedRows(2)}).column("ContentText") ==
          Lines{"first", "second"});
}

TEST_CASE("a handle keeps its connection from run to run, unless told to close it") {
    Server server({reply(200), reply(200), reply(200, "", "Connection: close\r\n"), reply(200)});
    const Job job{.url = server.url(), .rows = numberedRows(2)};
    Handle handle(job);
    handle.run(job);
    handle.run(job);
    std::vector<size_t> connections;
    for (const Request& request : server.requests()) {
        connections.push_back(request.connection);
    }
    CHECK(connections == std::vector<size_t>{1, 1, 1, 2});
}

TEST_CASE("a pooled connection that the server has closed is dropped before use") {
    Server server;
    const Job job{.url = server.url(), .rows = numberedRows(1)};
    Handle handle(job);
    handle.run(job);
    server.closeIdleConnections();
    CHECK(handle.run(job).counts() == "1/0/0/0");
    CHECK(server.count() == 2);
}

TEST_CASE("if a pooled connection dies under a request, only a safe one is repeated") {
    Server server({reply(200), Reply{"", GENERATE(Then::close, Then::reset)}, reply(200)});
    SECTION("GET") {
        CHECK(run({.step = get, .url = server.url(), .rows = numberedRows(2)}).counts() == "2/0/0/0");
        CHECK(server.count() == 3);
    }
    SECTION("POST") {
        CHECK(run({.step = R"("ErrorHandling":{"Technical":{"RetryNumber":3}})",
                   .url = server.url(),
                   .rows = numberedRows(2)})
                  .counts() == "1/0/1/0");
        CHECK(server.count() == 2);
    }
}

TEST_CASE("a server that closes after each answer without saying so costs no POST") {
    Server server({Reply{reply(200).bytes, Then::close}});
    CHECK(run({.url = server.url(), .rows = numberedRows(20)}).counts() == "20/0/0/0");
    CHECK(server.connections() == 20);
}

TEST_CASE("a POST takes no connection that has been idle for a second") {
    // This server drops any second request on a connection, as one that closes it at that very moment would.
    Server server([seen = size_t{0}](const Request& request) mutable {
        return std::exchange(seen, request.connection) == request.connection ? Reply{"", Then::close} : reply(200);
    });
    CHECK(run({.step = R"("RateLimit":0.5)", .url = server.url(), .rows = numberedRows(4)}).counts() == "4/0/0/0");
    CHECK(server.count() == 4);
}

TEST_CASE("Timeout covers the whole attempt, not each read") {
    Server server({Reply{reply(200, std::string(20'000, 'x')).bytes, Then::keepOpen, true}});
    const Result result = run({.step = get + R"(,"Timeout":0.1)", .url = server.url()});
    CHECK(result.rows.empty());
    CHECK_THAT(result.error(), Contains("timed out after 0.1 s (Timeout)"));
}

TEST_CASE("time that the host spends elsewhere isn't charged to Timeout") {
    std::atomic<bool> hostWasAway = false;
    Server server([&](const Request&) {
        hostWasAway.wait(false);
        return reply(200);
    });
    const auto goAway = [&](const epc_event&, const auto&) {
        if (server.count() == 1 && !hostWasAway) {
            std::this_thread::sleep_for(std::chrono::milliseconds(600));
            hostWasAway = true;
            hostWasAway.notify_all();
        }
    };
    CHECK(run({.step = R"("Timeout":0.5)", .url = server.url(), .onEvent = goAway}).status() == "FinishedSuccess");
}

TEST_CASE("a refused connection sends nothing, and says so") {
    const Result result = run({.step = R"("ErrorHandling":{"Technical":{"RetryNumber":2}})", .rows = numberedRows(1)});
    CHECK(result.counts() == "0/0/0/1");
    CHECK_THAT(result.error(), Contains("can't connect to 127.0.0.1:") && Contains("connection refused (3 attempts)"));
    CHECK(result.end["Requests"].raw == "0");
}

TEST_CASE("a name that can't be looked up sends nothing, and is tried again") {
    // DNS has no room for so long a label, so the look-up fails without asking any server.
    const Result result = run({.step = R"("ErrorHandling":{"Technical":{"RetryNumber":2,"RetryDelay":1}})",
                               .url = concat("http://", std::string(64, 'a'), ".invalid/"),
                               .rows = numberedRows(1),
                               .virtualTime = false});
    CHECK(result.counts() == "0/0/0/1");
    CHECK_THAT(result.error(), Contains(".invalid:80: the name can't be looked up: ") && Contains("(3 attempts)"));
}

TEST_CASE("a name is looked up, and each of its addresses is tried") {
    Server server;
    const std::string url = "http://LOCALHOST" + server.url().substr(std::string("http://127.0.0.1").size());
    CHECK(run({.step = R"("Concurrency":4)", .url = url, .rows = numberedRows(8)}).counts() == "8/0/0/0");
    CHECK(server.requests().at(0).header("Host")->starts_with("localhost:"));
}

TEST_CASE("a large body is sent whole, and again on a retry") {
    Server server({reply(503), reply(200)});
    // The spool compresses rows that repeat themselves, until it meets some that don't.
    std::string rows;
    for (int row = GENERATE(0, 140'000); row > 0; --row) {
        append(rows, R"({"Note":"much the same as the row before, and as the one after","ID":)", row, "}\n");
    }
    rows += numberedRows(300'000);
    std::string expected = "[" + rows;
    std::replace(expected.begin(), expected.end(), '\n', ',');
    expected.back() = ']';
    run({.step = R"("ErrorHandling":{"Functional":{"RetryNumber":1}})",
         .url = server.url(),
         .rows = rows,
         .bulk = true});
    CHECK((server.bodies() == Lines{expected, expected}));
}

TEST_CASE("an answer that comes before the body has gone out") {
    const std::string third(8'000'000, 'x');
    const std::string row = concat(R"({"A":")", third, third, third, "\"}");
    SECTION("a refusal is reported as that") {
        EarlyAnswer server(reply(413, "too large").bytes, false);
        CHECK_THAT(run({.url = server.url, .rows = row}).error(), Contains("answered 413: too large"));
        server.finish();
    }
    SECTION("a success doesn't stop the sending") {
        EarlyAnswer server(reply(200).bytes, true);
        CHECK(run({.url = server.url, .rows = row}).counts() == "1/0/0/0");
        CHECK(server.finish() > row.size());
    }
    SECTION("a success from a server that then stops reading is none") {
        EarlyAnswer server(reply(200).bytes, false);
        CHECK(run({.url = server.url, .rows = row}).counts() == "0/0/1/0");
        server.finish();
    }
}

TEST_CASE("GET follows up to ten redirects") {
    const size_t hops = GENERATE(10U, 11U);
    Server server([&](const Request& request) {
        return request.number > hops ? reply(200, "there")
                                     : redirect(301, concat("../x%2Fy/", request.number, "?a[b]=c d#f"));
    });
    const Result result = run({.step = get, .url = server.url("/a/b")});
    CHECK(server.targets().at(1) == "/x%2Fy/1?a%5Bb%5D=c%20d");
    CHECK(server.count() == 11);
    CHECK_THAT(hops == 10 ? result.rows.at(0) : result.error(),
               Contains(hops == 10 ? "there" : "there have been 10 already"));
}

TEST_CASE("a POST follows 307 and 308 within its origin, and 303") {
    Server other;
    const auto [status, elsewhere, counts, second] = GENERATE(table<int, bool, std::string, std::string>({
        {307, false, "1/0/0/0", R"(POST {"ID":1})"},
        {308, false, "1/0/0/0", R"(POST {"ID":1})"},
        {303, false, "1/0/0/0", "GET "},
        {303, true, "1/0/0/0", "GET "},
        {307, true, "0/1/0/0", ""},
        {301, false, "0/1/0/0", ""},
        {302, false, "0/0/1/0", ""},
    }));
    CAPTURE(status, elsewhere);
    Server server({redirect(status, elsewhere ? other.url("/next") : "/next"), reply(200)});
    const Result result = run(
        {.step = R"("ErrorHandling":{"Functional":{"RetryNumber":2}})", .url = server.url(), .rows = numberedRows(1)});
    CHECK(result.counts() == counts);
    CHECK(server.count() + other.count() == (second.empty() ? 1 : 2));
    if (second.empty()) {
        CHECK_THAT(result.error(), Contains("/next"));
    } else {
        const Request request = (elsewhere ? other : server).requests().back();
        CHECK(request.method + " " + request.body == second);
        CHECK(request.header("Content-Type").has_value() == (request.method == "POST"));
    }
}

TEST_CASE("after a 303, only the GET is ever repeated") {
    Server server({redirect(303, "/result"), reply(500)});
    const Result result = run(
        {.step = R"("ErrorHandling":{"Functional":{"RetryNumber":2}})", .url = server.url(), .rows = numberedRows(1)});
    CHECK(server.targets() == Lines{"/", "/result", "/result", "/result"});
    CHECK(result.counts() == "0/0/1/0");
}

TEST_CASE("Timeout covers an attempt's redirects too") {
    Server server([](const Request&) {
        std::this_thread::sleep_for(std::chrono::milliseconds(40));
        return redirect(302, "/");
    });
    CHECK_THAT(run({.step = get + R"(,"Timeout":0.2)", .url = server.url()}).error(),
               Contains("timed out after 0.2 s"));
}
