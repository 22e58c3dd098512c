#include "record_api.hpp"
#include "support/digest.hpp"

using namespace epc;
using namespace epc::test;

namespace {

constexpr int64_t second = 1000;
const std::string smallPages = R"("NewData": {"PageSize": 3})";
const std::string serverDate = "Date: Fri, 23 Oct 2026 10:00:00 GMT\r\n";

std::string record(std::string_view id, std::string_view created) {
    return concat(R"({"ID":")", id, R"(","Created":)", created, '}');
}

/// One page, and then nothing.
std::vector<Reply> onePage(const std::string& body) {
    return {reply(200, body, serverDate), reply(200, "[]", serverDate)};
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    return text.replace(text.find(from), from.size(), to);
}

struct Feed {
    RecordApi api;
    Subscriber host{api.server.url()};
};

}  // namespace

TEST_CASE_METHOD(Feed, "getnewdata reads everything, then only what is new, then nothing") {
    CHECK(host.read().empty());
    CHECK(host.last.status() == "FinishedNoData");
    CHECK(api.server.targets() == Lines{"/?limit=1000"});
    for (int64_t index = 0; index < 10; ++index) {
        api.add(index * second);
    }
    CHECK(host.read(smallPages) == ids(1, 10));
    CHECK(host.last.status() == "FinishedSuccess");
    api.add(20 * second);
    CHECK(host.read(smallPages) == Lines{"11"});
    CHECK(host.read(smallPages).empty());
    CHECK(host.last.status() == "FinishedNoData");
}

TEST_CASE("a page is one output row, with just its new records, byte for byte") {
    const std::string old = record("a", R"("2026-10-23T09:15:00Z")");
    const std::string fresh = R"({ "ID": "b", "Created": "2026-10-23T09:15:01Z", "Data": [25.50, "\u00e9"] })";
    Server server(onePage(concat("[ ", old, " , ", fresh, " ]")));
    const Result result =
        run({.step = R"("RequestType": "getnewdata")",
             .url = server.url(),
             .start = R"("Checkpoint": {"LastRead": {"IDs": ["a"], "Received": "2026-10-23T09:15:00Z"}})"});
    CHECK(result.column("Content") == Lines{toBase64("[" + fresh + "]")});
}

TEST_CASE("a page in another charset is decoded once") {
    Server server(
        {reply(200, "[{\"ID\":\"Plze\xF2\",\"Created\":1}]", "Content-Type: text/json; charset=windows-1250\r\n"),
         reply(200, "[]")});
    const Result result = run({.step = R"("RequestType": "getnewdata", "OutputFormat": "Text")", .url = server.url()});
    CHECK(result.column("ContentText") == Lines{R"([{"ID":"Plzeň","Created":1}])"});
}

TEST_CASE_METHOD(Feed, "ties are delivered once, whatever the page size and Limit") {
    api.add(0, 20);
    api.add(second);
    const size_t limit = GENERATE(1U, 4U, 100U);
    Lines all;
    for (size_t left = 21; left > 0; left -= std::min(left, limit)) {
        const Lines some = host.read(concat(smallPages, R"(, "Limit":)", limit));
        CHECK(some.size() == std::min(left, limit));
        all.insert(all.end(), some.begin(), some.end());
    }
    CHECK(sorted(all) == ids(1, 21));
    CHECK(host.read(smallPages).empty());
}

TEST_CASE_METHOD(Feed, "a tie that arrives after a run is delivered, even once the window has closed") {
    api.add(0, 2);
    host.read();
    api.now = 3600 * second;
    host.read();
    api.add(0);
    CHECK(host.read() == Lines{"3"});
}

TEST_CASE_METHOD(Feed, "a record that commits late, within Lookback, is delivered alone and once") {
    api.add(30 * second);
    api.now = 31 * second;
    CHECK(host.read() == Lines{"1"});
    api.add(10 * second);
    api.now = GENERATE(40, 3600) * second;
    CHECK(host.read() == Lines{"2"});
    CHECK(host.read().empty());
}

TEST_CASE_METHOD(Feed, "a record that is dated ahead doesn't hide those that come after it") {
    api.add(7200 * second);
    host.read();
    api.now = 600 * second;
    host.read();
    api.add(api.now);
    CHECK(host.read() == Lines{"2"});
}

TEST_CASE_METHOD(Feed, "an updated record comes again only with a new timestamp") {
    api.add(0);
    host.read();
    api.records.front().stamp = second;
    CHECK(host.read() == Lines{"1"});
    CHECK(host.read().empty());
}

TEST_CASE_METHOD(Feed, "a server's cap on a page loses nothing") {
    api.cap = 4;
    for (int64_t index = 0; index < 10; ++index) {
        api.add(index * second, 3);
    }
    CHECK(host.read() == ids(1, 30));
    CHECK(host.last.status() == "FinishedSuccess");
}

TEST_CASE_METHOD(Feed, "ties that a cap hides are never stepped over") {
    api.cap = 4;
    api.shufflesTies = GENERATE(false, true);
    api.add(0, 6);
    api.add(5 * second);
    Lines all = host.read();
    CHECK(host.last.status() == "FailedConnector");
    CHECK_THAT(host.last.error(), Contains("caps a page at 4 records") && Contains("2026-10-23T08:00:00.0000000Z"));
    api.cap = SIZE_MAX;
    const Lines rest = host.read();
    all.insert(all.end(), rest.begin(), rest.end());
    CHECK(sorted(all) == ids(1, 7));
}

TEST_CASE("an answer that isn't a page of records is an error, not an empty page") {
    const std::string early = record("a", R"("2026-10-23T09:00:00Z")");
    const auto [body, cause] = GENERATE_REF(table<std::string, std::string>({
        {"", "the body is empty"},
        {"<html>", "JSON"},
        {R"({"items": []})", "must find one array"},
        {"[1]", "record 1 has no single text or number at $.ID"},
        {R"([{"ID": "", "Created": 1}])", "NewData.IdPath"},
        {"[" + early + R"(, {"ID": "b"}])", "record 2 has no single text or number at $.Created"},
        {"[" + record("a", R"("23/10/2026")") + "]", "neither ISO 8601 nor an epoch"},
        {"[" + record("a", R"("2026-10-23T09:00:01Z")") + "," + early + "]", "oldest first"},
        {"[" + record("a", R"("2026-10-24T10:00:01Z")") + "]", "more than a day past"},
    }));
    Server server(onePage(body));
    Subscriber host{server.url()};
    CHECK(host.read().empty());
    CHECK(host.last.status() == "FailedConnector");
    CHECK_THAT(host.last.error(), Contains(cause));
}

TEST_CASE("a server that ignores since is an error") {
    Server server({reply(200, concat('[', record("a", "100"), ',', record("b", "200"), ']'))});
    Subscriber host{server.url()};
    CHECK(host.read() == Lines{"a", "b"});
    CHECK_THAT(host.last.error(), Contains("since was 200: the server ignores it"));
}

TEST_CASE("since is sent in the server's own notation, which the checkpoint keeps") {
    const auto [stamp, instant] = GENERATE(table<std::string, std::string>({
        {R"("2026-10-23T09:15:00.1234567Z")", "2026-10-23T09:15:00.1234567Z"},
        {R"("2026-10-23T11:15:00+02:00")", "2026-10-23T09:15:00Z"},
        {R"("2026-10-23T04:15:00.500-0500")", "2026-10-23T09:15:00.5Z"},
        {R"("2026-10-23 09:15:00")", "2026-10-23T09:15:00Z"},
        {R"("2026-10-23")", "2026-10-23T00:00:00Z"},
        {"1792746900", "2026-10-23T09:15:00Z"},
        {R"("1792746900")", "2026-10-23T09:15:00Z"},
        {"1792746900.000001", "2026-10-23T09:15:00.000001Z"},
        {"1792746900120", "2026-10-23T09:15:00.12Z"},
        {"100000000000", "1973-03-03T09:46:40Z"},
    }));
    Server server(onePage("[" + record("a", stamp) + "]"));
    Subscriber host{server.url()};
    host.read();
    CHECK(json::Document(host.checkpoint)["LastRead"]["Received"].text() == instant);
    CHECK(server.requests().at(1).parameter("since") == json::Document(stamp)->text());
    CHECK(json::Document(host.checkpoint)["Notation"].text() == json::Document(stamp)->text());
}

TEST_CASE("timestamps are compared as instants, to the last digit") {
    Server server(onePage(concat('[', record("a", R"("2026-10-23T11:15:00+02:00")"), ',',
                                 record("b", R"("2026-10-23T09:15:00.0000000")"), ',',
                                 record("a", R"("2026-10-23T09:15:00.0000001Z")"), ']')));
    Subscriber host{server.url(), R"({"LastRead": {"IDs": ["a"], "Received": "2026-10-23T09:15:00Z"}})"};
    CHECK(host.read() == Lines{"a", "b"});
    CHECK_THAT(host.last.rows.back(), Contains(".0000001Z"));
}

TEST_CASE("NewData fits another API") {
    Server server({reply(200, R"({"items": [{"key": 12345678901234567890123, "meta": {"at": 1700000005}}]})"),
                   reply(200, R"({"items": []})")});
    Subscriber host{server.url("/events?kind=sale")};
    host.read(R"("RecordsPath": "$.items", "NewData": {"PageSize": 50, "Start": 1700000000, "SinceParam": "from",
                 "LimitParam": "top", "IdPath": "$.key", "TimestampPath": "$.meta.at"})");
    CHECK(host.last.column("key") == Lines{"12345678901234567890123"});
    CHECK(server.targets() ==
          Lines{"/events?kind=sale&from=1700000000&top=50", "/events?kind=sale&from=1700000005&top=50"});
}

TEST_CASE_METHOD(Feed, "Start counts until a record has been read") {
    api.add(0);
    api.add(10 * second);
    CHECK(host.read(R"("NewData": {"Start": "2026-10-23T09:00:00Z"})").empty());
    CHECK(host.read(R"("NewData": {"Start": "2026-10-23T08:00:10Z"})") == Lines{"2"});
    CHECK(host.read().empty());
    CHECK_THAT(refusalOf(host.job(R"("NewData": {"Start": "yesterday"})")), Contains("NewData.Start"));
    CHECK_THAT(refusalOf(host.job(R"("QueryParams": [{"key": "limit", "value": "5"}])")), Contains("for itself"));
}

TEST_CASE_METHOD(Feed, "the vendor's checkpoint is read as it is, and a superset of it is written") {
    api.add(0);
    api.add(second, 2);
    SECTION("none") {
        host.checkpoint = GENERATE("{}", R"("")", "null", R"({"LastRead": null})");
        CHECK(host.read() == ids(1, 3));
    }
    SECTION("one of two ties") {
        host.checkpoint = R"({"LastRead": {"IDs": ["2"], "Received": "2026-10-23T08:00:01Z"}})";
        CHECK(host.read() == Lines{"3"});
    }
    const json::Document written(host.checkpoint);
    CHECK(written["Format"].raw == "1");
    CHECK(written["LastRead"]["IDs"].size == 2);
    host.checkpoint = concat(R"({"LastRead":)", written["LastRead"].raw, '}');
    CHECK(host.read().empty());
}

TEST_CASE_METHOD(Feed, "a checkpoint from elsewhere, or a damaged one, is refused") {
    api.add(0);
    host.read();
    const auto refusalWith = [&](const std::string& text) { return refusalOf(Subscriber{host.url, text}.job()); };
    const std::string setting =
        GENERATE(R"("Path": "/other")", R"("QueryParams": [{"key": "a", "value": "1"}])", R"("RecordsPath": "$.items")",
                 R"("NewData": {"IdPath": "$.key"})", R"("NewData": {"TimestampPath": "$.at"})");
    CHECK_THAT(refusalOf(host.job(setting)), Contains("was made for " + host.url));
    CHECK(refusalOf(host.job(R"("Timeout": 5, "Limit": 2, "NewData": {"PageSize": 7, "Lookback": 5})")) == "accepted");
    CHECK(refusalWith(replaced(replaced(host.checkpoint, "http://", R"(http:\/\/)"), ",", " ,\n")) == "accepted");
    CHECK_THAT(refusalWith(replaced(host.checkpoint, "T08:", "T09:")), Contains("is damaged"));
    CHECK_THAT(refusalWith(replaced(host.checkpoint, R"("Format":1)", R"("Format":2)")), Contains("later version"));
    for (const char* damaged : {"[]", "7", R"("text")", R"({"Other": 1})", R"({"LastRead": 1})",
                                R"({"LastRead": {"IDs": []}})", R"({"LastRead": {"IDs": [], "Received": "soon"}})",
                                R"({"LastRead": {"IDs": [{}], "Received": "2026-10-23"}})"}) {
        CHECK_THAT(refusalWith(damaged), Contains("is damaged"));
    }
}

TEST_CASE_METHOD(Feed, "a failure halfway keeps what was delivered, and the next run does the rest") {
    for (int64_t index = 0; index < 9; ++index) {
        api.add(index * second);
    }
    api.interfere = [&] { return api.server.count() == 3 ? std::optional(reply(500)) : std::nullopt; };
    CHECK(host.read(smallPages + R"(, "ErrorHandling": {"Functional": {"AcceptanceNumber": -1}})") == ids(1, 5));
    CHECK(host.last.status() == "FailedConnector");
    CHECK(host.read(smallPages) == ids(6, 9));
}

TEST_CASE_METHOD(Feed, "RewindTo delivers again from that time on") {
    for (int64_t index = 0; index < 5; ++index) {
        api.add(index * second);
    }
    api.now = GENERATE(5, 3600) * second;
    host.read();
    api.now *= 2;
    host.read();
    Job job = host.job();
    job.start += R"(, "RewindTo": "2026-10-23T08:00:02Z")";
    CHECK(sorted(run(job).column("ID")) == ids(3, 5));
    job.start = replaced(job.start, R"(08:00:02Z")", R"(08:00:09Z")");
    CHECK_THAT(refusalOf(job), Contains("RewindTo"));
}

TEST_CASE_METHOD(Feed, "once the window has closed, an idle run is cheap and its checkpoint small") {
    const int64_t count = GENERATE(1, 5000);
    for (int64_t index = 0; index < count; ++index) {
        api.add(index);
    }
    api.now = count;
    host.read();
    api.now += 63 * second;
    host.read();
    const size_t before = api.server.count();
    CHECK(host.read().empty());
    CHECK(api.server.count() - before <= 3);
    CHECK(host.checkpoint.size() < 1000);
}

TEST_CASE_METHOD(Feed, "an idle run takes three requests even if the newest ties fill many pages") {
    api.add(0, 100);
    host.read(smallPages);
    api.now += 63 * second;
    host.read(smallPages);
    const size_t before = api.server.count();
    CHECK(host.read(smallPages).empty());
    CHECK(api.server.count() - before == 3);
}

TEST_CASE_METHOD(Feed, "records listed and checkpoint bytes grow in step with the records, tied or not") {
    constexpr size_t count = 20'000;
    const bool tied = GENERATE(false, true);
    for (size_t index = 0; index < count; ++index) {
        api.add(tied ? 0 : static_cast<int64_t>(index));
    }
    const Result result = run(host.job(R"("NewData": {"PageSize": 100})"));
    CHECK(result.rows.size() == count);
    CHECK(api.listed <= (tied ? 5 * count : count + count / 50));
    size_t bytes = 0;
    for (const std::string& checkpoint : result.checkpoints) {
        bytes += checkpoint.size();
    }
    CHECK(bytes <= 4 * result.checkpoints.back().size());
}

TEST_CASE_METHOD(Feed, "a new-data checkpoint of format 1 still opens") {
    api.add(0);
    api.add(100 * second);
    api.add(130 * second, 2);
    api.now = 140 * second;
    api.add(110 * second);
    api.add(130 * second);
    host.checkpoint = fixture("format-1/new-data-checkpoint.json");
    Job job = host.job();
    job.endpoint = R"("Identity": "fixture")";
    CHECK(sorted(run(job).column("ID")) == ids(5, 6));
}
