#pragma once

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

    /// Delivered or reported.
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
};

}  // namespace epc::flow
