#include <atomic>
#include <barrier>

#include "host.hpp"
#include "support/digest.hpp"

using namespace epc;
using namespace epc::test;

namespace {

const std::string secret = "k9/z+Q=&é x";
const std::string encodedSecret = "k9%2Fz%2BQ%3D%26%C3%A9%20x";

Job authenticated(const Server& server, const std::string& auth, const std::string& step = "") {
    return {.step = step,
            .url = server.url(),
            .rows = numberedRows(2),
            .endpoint = R"("Auth":{"Secret":"name",)" + auth + "}",
            .secrets = {{"name", secret}}};
}

Job withOAuth(const Server& api, const Server& tokens, const std::string& step = "") {
    return authenticated(
        api, concat(R"("Type":"oauth2","ClientId":"me","Scope":"a b","TokenUrl":")", tokens.url("/token"), '"'), step);
}

Server::Handler numberedTokens(const std::string& more = "") {
    return [more](const Request& request) {
        return reply(200, concat(R"({"access_token":"token-)", request.number, '"', more, '}'));
    };
}

}  // namespace

TEST_CASE("each kind of credential") {
    const auto [auth, line] = GENERATE(table<std::string, std::string>({
        {R"("Type":"bearer")", "\r\nAuthorization: Bearer " + secret + "\r\n"},
        {R"("Type":"query")", "POST /?access_token=" + encodedSecret + " HTTP/1.1"},
        {R"("Type":"basic","Username":"me")", "\r\nAuthorization: Basic " + toBase64("me:" + secret) + "\r\n"},
        {R"("Type":"header","Name":"X-Api-Key")", "\r\nX-Api-Key: " + secret + "\r\n"},
    }));
    Server server;
    int questions = 0;
    Job job = authenticated(server, auth, R"("Concurrency":2)");
    job.onEvent = [&](const epc_event& event, const auto&) { questions += event.kind == EPC_EVENT_ASK ? 1 : 0; };
    CHECK(run(job).counts() == "2/0/0/0");
    CHECK_THAT(server.requests().at(1).head, Contains(line));
    CHECK(questions == 1);
}

TEST_CASE("a secret for each method") {
    Server server({redirect(303, "/result"), reply(200)});
    run({.url = server.url(),
         .endpoint = R"("Auth":{"Type":"bearer","Secret":{"get":"g","post":"p"}})",
         .secrets = {{"g", "read"}, {"p", "write"}}});
    CHECK(server.requests().at(0).header("Authorization") == "Bearer write");
    CHECK(server.requests().at(1).header("Authorization") == "Bearer read");
}

TEST_CASE("a secret that is missing or unusable ends the run before anything is sent") {
    Server server;
    Job job = authenticated(server, R"("Type":"bearer")",
                            R"("Concurrency":2,"ErrorHandling":{"Technical":{"AcceptanceNumber":-1}})");
    job.secrets = GENERATE(std::map<std::string, std::string>{}, std::map<std::string, std::string>{{"name", ""}},
                           std::map<std::string, std::string>{{"name", "a\r\nX-Evil: 1"}});
    const Result result = run(job);
    CHECK(server.count() == 0);
    CHECK(result.counts() == "0/0/0/2");
    CHECK(result.end["Error"]["Kind"].text() == "setup");
}

TEST_CASE("credentials and headers stay with the endpoint's origin") {
    Server other;
    Server server([&](const Request& request) {
        return redirect(302, request.path() == "/" ? "/moved" : other.url(request.target));
    });
    Job job = authenticated(
        server, GENERATE(R"("Type":"header","Name":"X-Api-Key")", R"("Type":"query")", R"("Type":"bearer")"),
        R"("RequestType":"get","Headers":[{"key":"X-Step","value":"1"}])");
    job.endpoint += R"(,"Headers":[{"key":"X-Endpoint","value":"1"}])";
    job.start = R"("TaskRunId":7)";
    CHECK(run(job).counts() == "2/0/0/0");
    CHECK_THAT(server.requests().at(1).head,
               Contains("k9") && Contains("X-Step") && Contains("X-Endpoint") && Contains("taskrun-id: 7"));
    CHECK_THAT(other.requests().at(0).head, !Contains("k9") && !Contains("X-") && !Contains("taskrun"));
}

TEST_CASE("a secret that a server quotes is masked, however it is encoded") {
    const std::string quoted = GENERATE(as<std::string>(), secret.c_str(), encodedSecret.c_str(),
                                        "k9%2fz%2bQ%3d%26%c3%a9+x", "k9%252Fz%252BQ%253D%2526%25C3%25A9%2520x",
                                        R"(k9\/z\u002BQ=\u0026\u00e9 x)", "k9&#x2F;z&#43;Q=&amp;&eacute; x",
                                        toBase64(secret), toBase64("me:x" + secret), toBase64("token" + secret + "!"));
    const size_t padding = GENERATE(0U, 295U, 65'530U);
    CAPTURE(quoted, padding);
    Server server({reply(400, std::string(padding, '.') + quoted, "X-Seen: " + quoted + "\r\n")});
    const bool tolerated = GENERATE(false, true);
    const Result result = run(
        authenticated(server, R"("Type":"query")",
                      concat(R"("OutputFormat":2,"ThrowErrorOnNonSuccessResponse":)", tolerated ? "false" : "true")));
    CHECK_THAT(result.everything, Contains("***") && !Contains("k9") && !Contains(quoted.substr(quoted.size() / 2, 6)));
}

TEST_CASE("OAuth2 shares one token, also if it has no expiry") {
    Server tokens(numberedTokens());
    Server api;
    Job job = withOAuth(api, tokens, R"("Concurrency":4,"RateLimit":0.001)");
    job.rows = numberedRows(10);
    CHECK(run(job).counts() == "10/0/0/0");
    REQUIRE(tokens.bodies() == Lines{"grant_type=client_credentials&scope=a%20b"});
    CHECK(tokens.requests().at(0).header("Authorization") == "Basic " + toBase64("me:" + encodedSecret));
    CHECK(api.requests().back().header("Authorization") == "Bearer token-1");
}

TEST_CASE("OAuth2 renews a token before it expires") {
    Server tokens(numberedTokens(GENERATE(R"(,"expires_in":250)", R"(,"expires_in":"250")")));
    Server api({reply(200), reply(429, "", "Retry-After: 240\r\n"), reply(200)});
    CHECK(run(withOAuth(api, tokens)).counts() == "2/0/0/0");
    CHECK(api.requests().at(1).header("Authorization") == "Bearer token-1");
    CHECK(api.requests().at(2).header("Authorization") == "Bearer token-2");
}

TEST_CASE("a revoked token is renewed once for all the calls in flight") {
    Server tokens(numberedTokens());
    std::barrier allInFlight(16);
    std::atomic<int> accepted = 0;
    Server api(
        [&](const Request& request) {
            if (request.header("Authorization") == "Bearer token-1") {
                allInFlight.arrive_and_wait();
                return reply(401);
            }
            ++accepted;
            return reply(200);
        },
        true);
    Job job = withOAuth(api, tokens, R"("Concurrency":16)");
    job.rows = numberedRows(40);
    CHECK(run(job).counts() == "40/0/0/0");
    CHECK(tokens.count() == 2);
    CHECK(accepted == 40);
}

TEST_CASE("a second 401 is an error") {
    Server tokens(numberedTokens());
    Server api([](const Request& request) { return reply(401, *request.header("Authorization")); });
    const Result result = run(withOAuth(api, tokens));
    CHECK(api.count() == 2);
    CHECK(result.counts() == "0/1/0/1");
    CHECK_THAT(result.error(), Contains("answered 401: Bearer ***"));
}

TEST_CASE("a token server that wants the login in the body gets it there") {
    Server tokens([](const Request& request) {
        return request.header("Authorization") ? reply(401) : reply(200, R"({"access_token":"t"})");
    });
    Server api;
    CHECK(run(withOAuth(api, tokens)).counts() == "2/0/0/0");
    CHECK(tokens.bodies().back().ends_with("&client_id=me&client_secret=" + encodedSecret));
}

TEST_CASE("without a token, no row is sent") {
    const auto [answer, cause] =
        GENERATE(table<Reply, std::string>({{reply(400, R"({"error":"invalid_client"})"), "invalid_client"},
                                            {reply(200, R"({"token":"hunter2"})"), "access_token is missing"},
                                            {reply(200, "access_token=hunter2"), "isn't JSON"},
                                            {reply(500), "answered 500"}}));
    Server tokens({answer});
    Server api;
    const Result result = run(withOAuth(api, tokens));
    CHECK(api.count() == 0);
    CHECK(result.counts() == "0/0/0/2");
    CHECK_THAT(result.error(), Contains("no OAuth2 token") && Contains(cause) && !Contains("hunter2"));
}

TEST_CASE("a short secret is masked as a word, and not inside other data") {
    Server server({reply(422, R"({"order":912345,"pin":"1234","url":"pin%3D1234&x_1234"})")});
    Job job = authenticated(server, R"("Type":"bearer")", R"("OutputFormat":3,"ThrowErrorOnNonSuccessResponse":false)");
    job.secrets["name"] = "1234";
    CHECK(run(job).column("ContentJSON").at(0) == R"({"order":912345,"pin":"***","url":"pin%3D***&x_***"})");
}

TEST_CASE("a long error page is masked whole, wherever its pieces end") {
    std::string body;
    std::string masked;
    for (int count = 0; count < 60'000; ++count) {
        append(body, encodedSecret, count, ' ');
        append(masked, "***", count, ' ');
    }
    Server server({reply(404, body)});
    const Job job =
        authenticated(server, R"("Type":"bearer")", R"("OutputFormat":2,"ThrowErrorOnNonSuccessResponse":false)");
    CHECK((run(job).column("ContentText").at(0) == masked));
}

TEST_CASE("a token inside a redirect's own parameter doesn't reach another origin") {
    Server other;
    Server server(
        {redirect(302, other.url("/login?next=%2F%3Faccess_token%3Dk9%252Fz%252BQ%253D%2526%25C3%25A9%2520x"))});
    run(authenticated(server, R"("Type":"query")", R"("RequestType":"get")"));
    CHECK(other.targets().at(0) == "/login?next=%2F%3Faccess_token%3D***");
}

TEST_CASE("a dry run masks a credential that stands in the URL or a header") {
    const Result result = run({.step = R"("Headers":[{"key":"authorization","value":"Bearer hunter2-a"}])",
                               .url = deadUrl() + "?a=1&access_token=hunter2%2Fb",
                               .start = R"("DryRun":true)"});
    CHECK_THAT(result.rows.at(0), Contains("access_token=***") && Contains("Bearer ***") && !Contains("hunter2"));
}

TEST_CASE("calls that waited for a token still keep to RateLimit") {
    Server tokens({reply(429, "", "Retry-After: 100\r\n"), reply(200, R"({"access_token":"t"})")});
    Server api;
    Job job = withOAuth(api, tokens, R"("Concurrency":8,"RateLimit":0.1)");
    job.rows = numberedRows(8);
    CHECK(run(job).skippedSeconds() == Approx(180).margin(2));
}
