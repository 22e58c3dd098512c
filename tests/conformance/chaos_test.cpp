#include <random>

#include "host.hpp"

using namespace epc;
using namespace epc::test;

namespace {

constexpr size_t rowCount = 20'000;

/// Misbehaves at random, and logs what it accepted. What it does depends only on the seed, the row and its attempt.
class ChaoticApi {
public:
    std::vector<int> accepted = std::vector<int>(rowCount + 1);
    std::vector<uint32_t> seen = std::vector<uint32_t>(rowCount + 1);
    Server server{[this](const Request& request) { return answer(request); }};

private:
    Reply answer(const Request& request) {
        const auto row = static_cast<uint32_t>(std::stoul(json::Document(request.body)["ID"].text()));
        std::seed_seq seed{20261023U, row, ++seen[row]};
        const auto dice = std::minstd_rand(seed)() % 1000;
        if (dice < 50) {
            return reply(dice < 20 ? 429 : dice < 35 ? 500 : 503);
        }
        if (dice < 60) {
            return {"", Reply::Then::reset};
        }
        const auto key = request.header("Idempotency-Key");
        if (!key || keys_.emplace(*key, row).second) {
            ++accepted[row];
        }
        if (dice == 999) {
            server.closeIdleConnections();
        }
        Reply created = reply(201, request.body);
        return dice < 61   ? Reply{"", Reply::Then::stall}
               : dice < 70 ? Reply{"", Reply::Then::reset}
               : dice < 80 ? Reply{created.bytes.substr(0, created.bytes.size() - 3), Reply::Then::close}
               : dice < 85 ? Reply{created.bytes, Reply::Then::close}
                           : created;
    }

    std::map<std::string, uint32_t> keys_;
};

/// Each row's outcome. It fails the test if a row has none, or several.
Lines outcomesOf(const Result& result) {
    Lines outcomes(rowCount + 1);
    for (const std::string& content : result.column("ContentJSON")) {
        outcomes.at(std::stoul(json::Document(content)["ID"].text())) += "delivered";
    }
    for (const Reject& reject : result.rejects) {
        for (uint64_t row = reject.firstRow; row < reject.firstRow + reject.rowCount; ++row) {
            outcomes.at(row) += reject.outcome;
        }
    }
    const auto count = [&](const char* outcome) { return std::count(outcomes.begin(), outcomes.end(), outcome); };
    CHECK(count("delivered") + count("rejected") + count("unknown") + count("not-sent") == rowCount);
    CHECK(result.counts() ==
          concat(count("delivered"), '/', count("rejected"), '/', count("unknown"), '/', count("not-sent")));
    return outcomes;
}

const std::string load = R"("Concurrency":16,"Timeout":0.2,"OutputFormat":3,)";

}  // namespace

TEST_CASE("under chaos, each row's outcome agrees with the server's log", "[chaos]") {
    const int budget = GENERATE(-1, 300);
    ChaoticApi api;
    api.server.records = false;
    const Result result =
        run({.step = concat(load,
                            R"("ErrorHandling":{"Functional":{"RetryNumber":1,"RetryDelay":1,"AcceptanceNumber":-1},)",
                            R"("Technical":{"RetryNumber":3,"RetryDelay":1,"AcceptanceNumber":)", budget, "}}"),
             .url = api.server.url(),
             .rows = numberedRows(rowCount)});
    const Lines outcomes = outcomesOf(result);
    std::map<std::string, int> kinds;
    const auto paused = api.server.pause();
    for (size_t row = 1; row <= rowCount; ++row) {
        ++kinds[concat(outcomes[row], ' ', api.accepted[row])];
    }
    CHECK(kinds.erase("delivered 1") == 1);
    CHECK(kinds.erase("rejected 0") == 1);
    CHECK(kinds.erase("unknown 0") == 1);
    CHECK(kinds.erase("unknown 1") == 1);
    CHECK(kinds.erase("not-sent 0") == (budget < 0 ? 0 : 1));
    CAPTURE(kinds.empty() ? "" : kinds.begin()->first);
    CHECK(kinds.empty());
}

TEST_CASE("under chaos, with an idempotency key and retries, each row is delivered once", "[chaos]") {
    ChaoticApi api;
    api.server.records = false;
    const std::string retries = R"({"RetryNumber":20,"RetryDelay":1})";
    const Result result =
        run({.step = concat(load, R"("IdempotencyHeader":"Idempotency-Key","ErrorHandling":{"Functional":)", retries,
                            R"(,"Technical":)", retries, '}'),
             .url = api.server.url(),
             .rows = numberedRows(rowCount)});
    outcomesOf(result);
    CHECK(result.counts() == "20000/0/0/0");
    const auto paused = api.server.pause();
    CHECK(std::count(api.accepted.begin(), api.accepted.end(), 1) == rowCount);
}
