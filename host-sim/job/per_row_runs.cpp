#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "agent/environment.hpp"
#include "agent/responder.hpp"
#include "job/results.hpp"
#include "job/runs.hpp"
#include "support/digest.hpp"
#include "support/error_count.hpp"
#include "support/spool.hpp"

namespace epc::sim {
namespace {

/// One row's run, kept until the rows before it have been written.
struct RowRun {
    Chunk row;
    /// 0 before the first row.
    uint64_t position = 0;
    Spool output{tempDirectory()};
    std::string reject;
    std::string end;
    Summary summary;

    uint64_t label() const { return row.label > 0 ? row.label : position; }
};

class PerRowRuns {
public:
    PerRowRuns(JobSetup& setup, const Watcher& watcher) : setup_(setup), watcher_(watcher) {
        std::unique_ptr<RowSource> rows = setup.openRows();
        setup.describeInput(rows.get());
        const std::string start = setup.startOptions().text("OperationId", randomUuid()).str();
        startWithoutEnd_ = start.substr(0, start.size() - 1);
        for (unsigned thread = 0; thread < setup.options.perRowThreads; ++thread) {
            setup.configure(connectors_.emplace_back(setup.library));
        }
        host::Connector trial(setup.library);
        setup.configure(trial);
        trial.start(start);
        feeder_.emplace(std::move(rows));
        results_.emplace(setup.options, watcher, setup.rejectFormat);
    }

    Summary run() {
        watcher_.starting();
        {
            std::vector<std::jthread> threads;
            threads.reserve(connectors_.size());
            for (size_t index = 1; index < connectors_.size(); ++index) {
                threads.emplace_back([this, index] { work(connectors_[index]); });
            }
            work(connectors_.front());
        }
        feeder_->putBack(unreadRows());
        if (!sawAllRows_ && !total_.wasStopped) {
            total_.fail("FailedCancelledByUser", "cancelled", "the run was cancelled");
        }
        try {
            accountForTheRest(*feeder_, nextPosition_, *results_, watcher_, total_);
            results_->flush();
        } catch (const std::runtime_error& error) {
            total_.fail("FailedConnector", "host", error.what());
        }
        return total_;
    }

private:
    void work(host::Connector& connector) {
        // A handle's runs count from 1, so a cancel can name the current one without asking.
        std::atomic<uint64_t> run = 0;
        const std::stop_callback onStop(watcher_.stop, [&] { connector.cancel(run); });
        Responder responder(setup_.agent, connector);
        std::string start = startWithoutEnd_;
        try {
            for (RowRun row; exchange(row);) {
                start.resize(startWithoutEnd_.size());
                append(start, R"(,"FirstRow":)", row.position, '}');
                run = connector.start(start);
                if (watcher_.stop.stop_requested()) {
                    connector.cancel(run);
                }
                pump(connector, responder, row);
            }
        } catch (const std::runtime_error& error) {
            const std::lock_guard lock(mutex_);
            total_.fail("FailedConnector", "host", error.what());
            written_.notify_all();
        }
    }

    void pump(host::Connector& connector, Responder& responder, RowRun& run) {
        run.row.feedTo(connector, EPC_INPUT_END);
        while (true) {
            responder.deliver();
            const host::Event event = connector.next(responder.isBusy() ? 1 : 1000);
            if (event.kind == EPC_EVENT_OUTPUT) {
                run.output.append(event.bytes());
            } else if (event.kind == EPC_EVENT_REJECT) {
                run.reject = event.bytes();
            } else if (event.kind == EPC_EVENT_ASK) {
                responder.ask(event);
            } else if (event.kind == EPC_EVENT_LOG) {
                const std::lock_guard lock(mutex_);
                logEvent(watcher_, *json::Document(event.bytes()));
            } else if (event.kind == EPC_EVENT_CONTENT) {
                const std::lock_guard lock(mutex_);
                results_->writeContent(event, run.label());
            } else if (event.kind == EPC_EVENT_END) {
                // Most runs end in the same words as the one before.
                if (event.bytes() != run.end) {
                    run.summary = Summary::ofRun(*json::Document(run.end = event.bytes()));
                }
                return;
            }
        }
    }

    /// Hands in a finished run, and puts the next row in its place. Returns false if there is none.
    bool exchange(RowRun& run) {
        constexpr size_t mostAheadPerThread = 64;
        std::unique_lock lock(mutex_);
        if (run.position > 0) {
            judge(run);
            if (run.position == nextToWrite_) {
                write(run);
                ++nextToWrite_;
            } else {
                const uint64_t position = run.position;
                waiting_.emplace(position, std::exchange(run, {}));
            }
            for (; !waiting_.empty() && waiting_.begin()->first == nextToWrite_; ++nextToWrite_) {
                write(waiting_.extract(waiting_.begin()).mapped());
            }
            written_.notify_all();
        }
        written_.wait(lock,
                      [&] { return waiting_.size() < mostAheadPerThread * connectors_.size() || total_.wasStopped; });
        while (!total_.wasStopped && !watcher_.stop.stop_requested()) {
            if (!unread_.empty()) {
                takeRow(run);
                return true;
            }
            const Feeder::Result result = feeder_->take(chunk_);
            unread_ = result == Feeder::Result::rows ? std::string_view(chunk_.lines) : "";
            if (result == Feeder::Result::ended) {
                sawAllRows_ = true;
                break;
            }
            if (result == Feeder::Result::notYet) {
                results_->flush();
                written_.wait_for(lock, std::chrono::milliseconds(10));
            }
        }
        return false;
    }

    void takeRow(RowRun& run) {
        run.row.lines = takeLine(unread_);
        run.row.count = 1;
        run.row.problem = chunk_.problem;
        run.row.label = chunk_.label > 0 ? chunk_.label++ : 0;
        run.row.key = chunk_.key;
        run.position = nextPosition_++;
        run.output.allowInMemory(Spool::memoryLimit);
        run.reject.clear();
        --chunk_.count;
    }

    /// Each run has a budget of its own, so the step's holds across the runs only because it is applied here.
    void judge(const RowRun& finished) {
        const Summary& run = finished.summary;
        total_.goOnWith(run);
        if (!run.hasFailed()) {
            errors_.noteSuccess();
        } else if (!total_.wasStopped) {
            const json::Document reject(finished.reject.empty() ? "null" : finished.reject, SIZE_MAX);
            const std::string_view budget = run.errorKind == "functional"  ? "Functional"
                                            : run.errorKind == "technical" ? "Technical"
                                                                           : "Input";
            const int64_t accepted =
                toNumber<int64_t>(setup_.step["ErrorHandling"][budget]["AcceptanceNumber"].raw).value_or(1);
            const int status = toNumber<int>(reject["Response"]["StatusCode"].text()).value_or(0);
            if (const std::optional<std::string> reason = errors_.note(run.errorKind, status, accepted)) {
                total_.fail(run.status, run.errorKind, run.error + *reason);
            }
        }
    }

    void write(const RowRun& run) {
        run.output.forEachPiece([&](std::string_view piece) { results_->writeOutput(piece); });
        if (!run.reject.empty()) {
            logReject(watcher_, run.reject, run.label(), 1);
            if (results_->keepsRejects()) {
                results_->writeReject(run.reject, run.label(), run.row.lines);
            }
        }
        if (results_->flushSoon()) {
            const std::optional<double> expected = feeder_->expectedRows();
            watcher_.progress(total_.rows(), total_.rows() - total_.delivered,
                              expected ? std::optional(static_cast<double>(total_.rows()) / *expected) : std::nullopt);
        }
    }

    Chunk unreadRows() const {
        return unread_.empty() ? Chunk()
                               : Chunk{{std::string(unread_), chunk_.count, chunk_.problem}, chunk_.label, chunk_.key};
    }

    JobSetup& setup_;
    const Watcher& watcher_;
    std::string startWithoutEnd_;
    std::deque<host::Connector> connectors_;

    std::mutex mutex_;
    std::condition_variable written_;
    std::optional<Feeder> feeder_;
    std::optional<Results> results_;
    Chunk chunk_;
    std::string_view unread_;
    uint64_t nextPosition_ = 1;
    uint64_t nextToWrite_ = 1;
    std::map<uint64_t, RowRun> waiting_;
    ErrorCount errors_;
    Summary total_;
    bool sawAllRows_ = false;
};

}  // namespace

Summary runPerRow(JobSetup& setup, const Watcher& watcher) {
    return PerRowRuns(setup, watcher).run();
}

}  // namespace epc::sim
