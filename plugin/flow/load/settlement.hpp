#pragma once

#include "flow/load/ledger.hpp"
#include "flow/load/tally.hpp"
#include "flow/load/work.hpp"

namespace epc::flow {

/// Tells the host, the tally and the ledger what became of each row. It must be given the rows in order.
class Settlement {
public:
    Settlement(Context& context, Ledger& ledger, Tally& tally, bool resumable);

    void settle(Work& work);
    /// For rows that the run stopped short of.
    void leave(RowSpan rows);
    /// Adds the event for the bad row that ended a resumable run. It follows the last checkpoint, so that a host
    /// that resumes discards it, and the row can be mended and sent.
    void reportMendableRow();

    /// Whether a resumed run would have nothing left to do with the rows so far.
    bool isComplete() const { return isComplete_; }
    bool sawStop() const { return sawStop_; }

private:
    void report(RowSpan rows, const Failure* failure, std::string_view key);
    bool staysPending(const Failure& failure) const;

    Context& context_;
    Ledger& ledger_;
    Tally& tally_;
    const bool resumable_;
    const uint64_t forgivenRow_;
    std::optional<std::pair<RowSpan, std::string>> mendable_;
    bool isComplete_ = true;
    bool sawStop_ = false;
};

}  // namespace epc::flow
