#include <utility>

#include "agent/responder.hpp"
#include "job/feeder.hpp"
#include "job/resumption.hpp"
#include "job/runs.hpp"

namespace epc::sim {
namespace {

class SingleRun {
public:
    SingleRun(JobSetup& setup, const Watcher& watcher)
        : setup_(setup),
          options_(setup.options),
          watcher_(watcher),
          connector_(setup.library),
          retained_(!options_.state.empty()) {
        if (!options_.state.empty()) {
            resumption_.emplace(setup, watcher);
        }
        std::unique_ptr<RowSource> rows = setup.openRows();
        if (rows && resumption_ &&
            (!rows->file.isRegular() || options_.input == "-" ||
             (!options_.replay.empty() && !std::filesystem::is_regular_file(options_.replay)))) {
            throw Error("--state needs an input file that can be read again, not a pipe or standard input");
        }
        setup.describeInput(rows.get());
        setup.configure(connector_);
        if (rows) {
            feeder_.emplace(std::move(rows));
        }
        run_ = resumption_ ? resumption_->start(connector_) : connector_.start(setup.startOptions().str());
        if (saves()) {
            resumption_->cutBack();
        }
        results_.emplace(options_, watcher, setup.rejectFormat);
        if (saves()) {
            resumption_->open(*results_);
        }
        if (resumption_ && feeder_) {
            resumption_->skipSettledRows(*feeder_, retained_);
            nextRow_ = resumption_->firstRow();
        }
    }

    Summary run() {
        watcher_.starting();
        const std::stop_callback onStop(watcher_.stop, [this] { connector_.cancel(run_); });
        Summary summary;
        try {
            summary = pump();
        } catch (const host::CallFailed& failure) {
            summary.fail("FailedConnector", "internal", setup_.explain(failure));
        }
        guarded([&] { finish(summary); });
        if (!hostFault_.empty()) {
            summary.fail(watcher_.stop.stop_requested() ? "FailedCancelledByUser" : "FailedConnector", "host",
                         hostFault_);
        }
        return summary;
    }

private:
    bool saves() const { return resumption_ && !options_.dryRun; }

    /// A host that can't store results cancels the run, and never saves its state again.
    template <class Action>
    void guarded(Action action) {
        try {
            action();
        } catch (const host::CallFailed&) {
            throw;
        } catch (const std::runtime_error& error) {
            hostFault_ = hostFault_.empty() ? error.what() : hostFault_;
            connector_.cancel(run_);
        }
    }

    Summary pump() {
        Responder responder(setup_.agent, connector_);
        uint32_t pipePatience = 0;
        while (true) {
            if (wantsInput_) {
                guarded([&] { feed(); });
                pipePatience = wantsInput_ ? std::min(2 * pipePatience + 1, 50U) : 0;
            }
            responder.deliver();
            const host::Event event = connector_.next(responder.isBusy()    ? 1
                                                      : wantsInput_         ? pipePatience
                                                      : results_->isDirty() ? 10
                                                                            : 1000);
            if (event.kind == EPC_EVENT_END) {
                return Summary::ofRun(*json::Document(event.bytes()));
            }
            if (event.kind == EPC_EVENT_ASK) {
                responder.ask(event);
            } else {
                guarded([&] { handle(event); });
            }
        }
    }

    void feed() {
        const Feeder::Result result = feeder_->take(chunk_);
        wantsInput_ = result == Feeder::Result::notYet;
        if (result == Feeder::Result::ended) {
            connector_.feed({}, EPC_INPUT_END);
        } else if (result == Feeder::Result::rows) {
            chunk_.feedTo(connector_);
            nextRow_ += chunk_.count;
            if (retains()) {
                retained_.add(std::exchange(chunk_, {}));
            }
        }
    }

    bool retains() const { return feeder_ && (resumption_ || results_->keepsRejects() || !options_.replay.empty()); }
    RetainedRows::Row rowAt(uint64_t position) {
        return retains() ? retained_.at(position) : RetainedRows::Row{position, "{}"};
    }

    void handle(const host::Event& event) {
        switch (event.kind) {
            case EPC_EVENT_NEED_INPUT:
                wantsInput_ = true;
                break;
            case EPC_EVENT_OUTPUT:
                results_->writeOutput(event.bytes());
                break;
            case EPC_EVENT_CONTENT:
                results_->writeContent(event, rowAt(event.first_row).label);
                break;
            case EPC_EVENT_REJECT:
                reject(event);
                break;
            case EPC_EVENT_LOG:
                report(*json::Document(event.bytes()));
                break;
            case EPC_EVENT_CHECKPOINT:
                if (saves() && hostFault_.empty()) {
                    resumption_->save(event, *results_, retained_);
                }
                break;
            default:
                if ((event.flags & EPC_FLAG_ESSENTIAL) != 0) {
                    throw Error(
                        concat("the plugin sent an event of kind ", event.kind, ", which this host doesn't know"));
                }
        }
        retained_.release(event.settled_row);
        results_->flushSoon();
    }

    void reject(const host::Event& event) {
        for (uint64_t index = 0; index < (results_->keepsRejects() ? event.row_count : 1); ++index) {
            const RetainedRows::Row row = rowAt(event.first_row + index);
            if (index == 0) {
                logReject(watcher_, event.bytes(), row.label, event.row_count);
            }
            if (results_->keepsRejects()) {
                results_->writeReject(event.bytes(), row.label, row.text);
            }
        }
    }

    void report(const json::Value& log) {
        if (log["Level"].text() != "progress") {
            return logEvent(watcher_, log);
        }
        const Summary soFar = Summary::ofRun(log);
        const auto before = static_cast<double>(resumption_ ? resumption_->firstRow() - 1 : 0);
        const std::optional<double> expected = feeder_ ? feeder_->expectedRows() : std::nullopt;
        watcher_.progress(
            soFar.rows(), soFar.rows() - soFar.delivered,
            expected > before ? std::optional(static_cast<double>(soFar.rows()) / (*expected - before)) : std::nullopt);
    }

    void finish(Summary& summary) {
        if (feeder_) {
            accountForTheRest(*feeder_, nextRow_, *results_, watcher_, summary);
        }
        results_->flush();
        if (saves() && hostFault_.empty()) {
            resumption_->close(*results_, summary.isComplete, feeder_ ? &*feeder_ : nullptr, nextRow_ - 1);
        }
    }

    JobSetup& setup_;
    const JobOptions& options_;
    const Watcher& watcher_;
    host::Connector connector_;
    std::optional<Resumption> resumption_;
    std::optional<Feeder> feeder_;
    std::optional<Results> results_;
    RetainedRows retained_;
    Chunk chunk_;
    uint64_t run_ = 0;
    uint64_t nextRow_ = 1;
    bool wantsInput_ = false;
    std::string hostFault_;
};

}  // namespace

Summary runOnce(JobSetup& setup, const Watcher& watcher) {
    return SingleRun(setup, watcher).run();
}

}  // namespace epc::sim
