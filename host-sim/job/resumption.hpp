#pragma once

#include "job/configuration.hpp"
#include "job/feeder.hpp"
#include "job/results.hpp"
#include "job/retained_rows.hpp"
#include "job/state.hpp"

namespace epc::sim {

/// The host's half of exactly-once: starts a run where its state left off, and saves the state after what it covers.
class Resumption {
public:
    /// Locks and reads the state, and chooses `setup.followed`. Throws Error.
    Resumption(JobSetup& setup, const Watcher& watcher);

    /// Starts the plugin's run, or refuses with Error. It changes no file.
    uint64_t start(host::Connector& connector);
    /// The first row to feed.
    uint64_t firstRow() const { return firstRow_; }
    /// Takes the rows before that one.
    void skipSettledRows(Feeder& feeder, RetainedRows& rows);

    /// Cuts the files back to what the state covers. Throws Error if one is shorter or was replaced.
    void cutBack();
    /// Notes where the files end, before the first write.
    void open(Results& results);
    void save(const host::Event& checkpoint, Results& results, RetainedRows& rows);
    /// `feeder` is null if there is no input, and `rows` is the number of the last row fed.
    void close(Results& results, bool finished, const Feeder* feeder, uint64_t rows);

private:
    bool isSameInput() const;
    void startAfresh();
    uint64_t startRun(host::Connector& connector);
    void commit(Results& results);

    const JobSetup& setup_;
    const JobOptions& options_;
    const Watcher& watcher_;
    File lock_;
    State state_;
    std::string outputPath_;
    std::string rejectsPath_;
    uint64_t firstRow_ = 1;
};

}  // namespace epc::sim
