#pragma once

#include <memory>

#include "flow/errand.hpp"

namespace epc::flow {

/// One call's rows, on their way from the input to the output.
struct Work {
    struct BadRow {
        uint64_t position;
        uint64_t label;
    };

    explicit Work(std::string_view tempDirectory)
        : badRows(tempDirectory), call(tempDirectory), output(tempDirectory) {}

    /// Makes it as new, but keeps its memory.
    void clear() {
        badRows.clear();
        key.clear();
        firstRow.clear();
        call.body.clear();
        output.clear();
        verdict.reset();
        job.reset();
        rows = {};
        makesCall = doubtful = endsRun = isDone = false;
    }

    /// Whether it has rows, or a call of none, besides the bad ones.
    bool hasGoodRows() const { return makesCall || verdict; }

    /// Includes the bad rows.
    RowSpan rows;
    /// The number of its first row, in messages.
    uint64_t label = 0;
    /// Each with its cause.
    RecordQueue<BadRow> badRows;
    /// The last of the bad rows is more than the step tolerates.
    bool endsRun = false;

    bool makesCall = false;
    step::Call call;
    std::string key;
    /// Kept only if the flow reads it.
    std::string firstRow;
    bool doubtful = false;
    std::optional<Job> job;

    bool isDone = false;
    Output output;
    /// On the rows that aren't bad.
    Verdict verdict;
};

}  // namespace epc::flow
