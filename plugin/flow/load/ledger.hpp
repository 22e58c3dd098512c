#pragma once

#include <set>

#include "flow/errand.hpp"
#include "flow/load/row_set.hpp"

namespace epc::flow {

/// What is known of a load's rows over all its runs: the content of its checkpoint. Any other row is still to be sent.
class Ledger {
public:
    /// Reads the run's checkpoint, if it is resumable. Throws ErrorAt.
    explicit Ledger(const Context& context);

    /// Adds a CHECKPOINT event. The `reserved` rows may go out before the next one.
    void publish(Outbox& outbox, RowSet reserved) const;
    /// Whether a call must end before this row, so that each doubtful call comes out with the rows that it had.
    bool hasSeamAt(uint64_t row) const { return seams_.contains(row); }

    /// Delivered or reported. Row 0 stands for the bulk call of an input with no rows.
    RowSet settled;
    /// An earlier run may have sent these.
    RowSet doubtful;
    /// By their calls' first rows.
    std::map<uint64_t, Job> jobs;
    /// The bad row that ended the run before. It may have been mended; if not, it is rejected and the run goes on.
    uint64_t badRow = 0;

private:
    void read(const json::Value& stored);

    std::string binding_;
    std::string operationId_;
    /// Where the stored ranges of reserved rows start and end. A batch that the input's end cut short lies before one.
    std::set<uint64_t> seams_;
};

}  // namespace epc::flow
