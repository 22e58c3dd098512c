// getnewdata against a model of an awkward API, over many runs of an unreliable host.
// The long mode: RC_PARAMS="max_success=20000" conformance "[model]". With RC_PARAMS, the seed is random unless given.
#include <rapidcheck.h>

#include <set>

#include "record_api.hpp"
#include "support/instant.hpp"

using namespace epc;
using namespace epc::test;

namespace {

/// From `least` to `most`, and it shrinks towards `least`.
template <class Number>
Number pick(Number least, Number most) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Number>(least, most + 1));
}

bool oneIn(int count) {
    return pick(1, count) == count;
}

enum class Mishap { none, timePasses, busy, error, cutBody, reset, garbage };

class Model {
public:
    Model() {
        api_.notation = static_cast<RecordApi::Notation>(pick(0, 3));
        api_.cap = oneIn(3) ? pick<size_t>(2, 9) : SIZE_MAX;
        api_.cutsSinceToSeconds = oneIn(5);
        api_.shufflesTies = !oneIn(5);
        api_.interfere = [this] { return interfere(); };
        int64_t time = 0;
        for (int groups = pick(1, 12); groups > 0; --groups) {
            time += oneIn(2) ? pick(0, 3000) : pick(0, 3) * 250;
            for (int ties = oneIn(3) ? pick(2, 8) : 1; ties > 0; --ties) {
                const int64_t delay = oneIn(3) ? pick(0, 4) * lookback_ / 4 : 0;
                api_.add(time + skew_, 1, time + delay);
            }
        }
        end_ = time + lookback_;
    }

    void check() {
        for (int runs = 0; runs < 12 && api_.now <= end_; ++runs) {
            runUnreliably();
            api_.now += oneIn(4) ? lookback_ + pick(0, 2000) : pick(0, 1500);
        }
        // A cap that hides ties shows only once there is a later record.
        api_.now = std::max(api_.now, end_) + 2000;
        api_.add(api_.now + skew_);
        mishaps_.clear();
        const Result last = runOnce(std::nullopt, false);
        RC_TAG(last.end["Error"].isNull() ? "all delivered" : "stopped by the cap");
        RC_ASSERT(delivered_.size() == api_.records.size() || isStoppedByCap(last));
    }

private:
    void runUnreliably() {
        mishaps_.resize(pick<size_t>(0, 6));
        for (Mishap& mishap : mishaps_) {
            mishap = oneIn(3) ? static_cast<Mishap>(pick(1, 6)) : Mishap::none;
        }
        const auto limit = oneIn(3) ? std::optional(pick<size_t>(1, 5)) : std::nullopt;
        runOnce(limit, oneIn(5));
    }

    Result runOnce(std::optional<size_t> limit, bool crashes) {
        Job job = subscriber_.job(concat(R"("ErrorHandling": {"Functional": {"RetryNumber": 9, "RetryOn": [503]}},)",
                                         R"("Limit":)", limit ? concat(*limit) : "null", R"(,"NewData": {"PageSize":)",
                                         pick(1, 10), R"(,"Lookback":)", lookback_ / 1000, '}'));
        std::vector<size_t> rowsCovered = {0};
        size_t rows = 0;
        job.onEvent = [&](const epc_event& event, const auto&) {
            if (event.kind == EPC_EVENT_OUTPUT) {
                rows += static_cast<size_t>(std::count(event.data, event.data + event.data_size, '\n'));
            } else if (event.kind == EPC_EVENT_CHECKPOINT) {
                rowsCovered.push_back(rows);
            }
        };
        const int64_t startedAt = api_.now;
        wasSpoiled_ = false;
        Result result = run(job);
        RC_LOG() << "at " << startedAt << " ms: " << rc::toString(result.column("ID")) << ' ' << result.status()
                 << (crashes ? ", crashed" : "") << '\n';

        const bool succeeded = result.end["Error"].isNull();
        RC_ASSERT(succeeded || wasSpoiled_ || isStoppedByCap(result));
        RC_ASSERT(rows <= limit.value_or(SIZE_MAX));
        RC_ASSERT(rowsCovered.back() == rows);

        // A host that crashed keeps only what its last stored checkpoint covers.
        const size_t stored = result.checkpoints.size() * (crashes ? pick<size_t>(0, 3) : 4) / 4;
        if (stored > 0) {
            store(result.checkpoints[stored - 1]);
        }
        const Lines all = result.column("ID");
        for (size_t row = 0; row < rowsCovered[stored]; ++row) {
            const bool isFirstDelivery = delivered_.insert(all[row]).second;
            RC_ASSERT(isFirstDelivery);
        }
        if (succeeded && !crashes && rows != limit && !capCanHideRecords()) {
            for (const RecordApi::Record& record : api_.records) {
                RC_ASSERT(record.visibleAt > startedAt || delivered_.contains(record.id));
            }
        }
        return result;
    }

    void store(const std::string& checkpoint) {
        const json::Document before(subscriber_.checkpoint);
        const json::Document after(checkpoint);
        const bool movesBack =
            parseIso(after["Floor"].text()) < parseIso(before["Floor"].text()) ||
            parseIso(after["LastRead"]["Received"].text()) < parseIso(before["LastRead"]["Received"].text());
        RC_ASSERT_FALSE(movesBack);
        subscriber_.checkpoint = checkpoint;
    }

    std::optional<Reply> interfere() {
        if (mishaps_.empty()) {
            return std::nullopt;
        }
        const Mishap mishap = mishaps_.back();
        mishaps_.pop_back();
        wasSpoiled_ = wasSpoiled_ || mishap >= Mishap::error;
        switch (mishap) {
            case Mishap::timePasses:
                // Timestamps that lag behind Date make the plugin count on its own clock, which this doesn't move.
                api_.now += skew_ >= 0 ? 700 : 0;
                return std::nullopt;
            case Mishap::busy:
                api_.now += 3000;
                return reply(503, "", "Retry-After: 3\r\n");
            case Mishap::error:
                return reply(500);
            case Mishap::cutBody:
                return Reply{"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n[]", Reply::Then::close};
            case Mishap::reset:
                return Reply{"", Reply::Then::reset};
            case Mishap::garbage:
                return reply(200, "<html>");
            default:
                return std::nullopt;
        }
    }

    bool capCanHideRecords() const {
        std::map<int64_t, size_t> ties;
        return std::any_of(api_.records.begin(), api_.records.end(), [&](const RecordApi::Record& record) {
            return ++ties[(record.stamp - skew_) / (api_.cutsSinceToSeconds ? 1000 : 1)] >= api_.cap;
        });
    }

    bool isStoppedByCap(const Result& result) const {
        return result.error().starts_with(concat("the server caps a page at ", api_.cap, ' ')) && capCanHideRecords();
    }

    const int64_t lookback_ = pick<int64_t>(0, 4) * 1000;
    /// How far the records' clock is ahead of the Date header.
    const int64_t skew_ = oneIn(3) ? pick<int64_t>(-2, 2) * 5000 : 0;
    int64_t end_ = 0;
    std::vector<Mishap> mishaps_;
    bool wasSpoiled_ = false;
    std::set<std::string> delivered_;
    RecordApi api_;
    Subscriber subscriber_{api_.server.url()};
};

}  // namespace

TEST_CASE("each record is delivered once, or the run fails for a stated cause", "[model]") {
    rc::detail::TestParams parameters = rc::detail::configuration().testParams;
    if (std::getenv("RC_PARAMS") == nullptr) {  // NOLINT(concurrency-mt-unsafe): no test changes the environment
        parameters.seed = 1;
        parameters.maxSuccess = 300;
    }
    const auto result = rc::detail::checkTestable([] { Model().check(); }, rc::detail::TestMetadata{}, parameters);
    std::ostringstream report;
    rc::detail::printResultMessage(result, report);
    INFO(report.str());
    CHECK(result.is<rc::detail::SuccessResult>());
}
