#pragma once

#include <chrono>

#include "endpoint_connector.hpp"
#include "job/feeder.hpp"
#include "job/result_file.hpp"
#include "job/summary.hpp"

namespace epc::sim {

/// Where a job's output rows, rejects and saved bodies go. Failures are std::system_errors.
class Results {
public:
    /// With a state the files are appended to, and otherwise emptied. `format` is the rejects' "Format", if any.
    Results(const JobOptions& options, const Watcher& watcher, std::string format);

    void writeOutput(std::string_view lines);
    /// `reject` is the plugin's event.
    void writeReject(std::string_view reject, uint64_t row, std::string_view input);
    /// For rows that were never fed.
    void writeNotSent(const Chunk& chunk, uint64_t firstRow, bool cancelled);
    void writeContent(const host::Event& piece, uint64_t row);

    bool keepsRejects() const { return rejects.isOpen(); }
    /// With a state, rows that weren't sent are left for the next run instead.
    bool listsNotSent() const { return keepsRejects() && options_.state.empty(); }
    bool isDirty() const { return output.isDirty() || rejects.isDirty(); }
    void flush();
    /// Flushes unless it has just done so, so that slow rows show at once and fast ones share a write. Returns whether
    /// it did.
    bool flushSoon();

    ResultFile output;
    ResultFile rejects;

private:
    const JobOptions& options_;
    const Watcher& watcher_;
    std::string format_;
    File content_;
    std::string line_;
    json::Document scratch_;
    std::chrono::steady_clock::time_point flushedAt_;
};

/// Counts and lists the rows from `nextRow` on, which a run that ended early was never fed, and fails the summary if
/// the input was spoilt.
void accountForTheRest(Feeder& feeder, uint64_t nextRow, Results& results, const Watcher& watcher, Summary& summary);

/// Tells the watcher of a LOG event that isn't a progress report, or of a REJECT.
void logEvent(const Watcher& watcher, const json::Value& log);
void logReject(const Watcher& watcher, std::string_view reject, uint64_t firstRow, uint64_t count);

}  // namespace epc::sim
