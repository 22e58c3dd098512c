#include "flow/load/settlement.hpp"

#include "flow/load/planner.hpp"

namespace epc::flow {
namespace {

std::string rejectOf(const Failure& failure, std::string_view key) {
    return json::Object()
        .text("Outcome", nameOf(failure.outcome))
        .object("Error", json::Object().text("Kind", nameOf(failure.kind)).text("Message", failure.message))
        .raw("Response", failure.response.empty() ? "null" : failure.response)
        .textOrNull("Key", key)
        .str();
}

}  // namespace

Settlement::Settlement(Context& context, Ledger& ledger, Tally& tally, bool resumable)
    : context_(context), ledger_(ledger), tally_(tally), resumable_(resumable), forgivenRow_(ledger.badRow) {}

bool Settlement::staysPending(const Failure& failure) const {
    return resumable_ && (failure.outcome == Outcome::notSent ||
                          (failure.kind == Failure::Kind::stopped && isResendable(context_.plan().call())));
}

void Settlement::settle(Work& work) {
    const Failure* failure = work.verdict ? &*work.verdict : nullptr;
    if (failure == nullptr || !staysPending(*failure)) {
        context_.outbox.add(work.output, work.rows);
        ledger_.jobs.erase(work.rows.first);
    }
    if (resumable_ && failure == nullptr && work.rows.count == 0) {
        ledger_.settled.add({0, 1});
    }
    uint64_t next = work.rows.first;
    for (std::string cause; !work.badRows.empty();) {
        const Work::BadRow bad = work.badRows.pop(cause);
        report({next, bad.position - next}, failure, work.key);
        next = bad.position + 1;
        const bool endsRun = work.endsRun && work.badRows.empty();
        const Failure refusal{Failure::Kind::input, Outcome::rejected, cause};
        tally_.noteBadRow(bad.label, cause, endsRun, bad.position == forgivenRow_);
        if (endsRun && resumable_) {
            // A bulk call is all or nothing, so there the row must be mended or tolerated.
            ledger_.badRow = context_.session.configuration.bulk ? 0 : bad.position;
            mendable_ = {{bad.position, 1}, rejectOf(refusal, "")};
            tally_.countRows(&refusal, 1);
            isComplete_ = false;
        } else if (failure != nullptr && staysPending(*failure)) {
            // The call will be planned again, and must come out the same.
            report({bad.position, 1}, failure, work.key);
        } else {
            report({bad.position, 1}, &refusal, "");
        }
    }
    report({next, work.rows.end() - next}, failure, work.key);
}

void Settlement::leave(RowSpan rows) {
    const Failure failure = context_.stopped(Outcome::notSent);
    report(rows, &failure, "");
}

void Settlement::report(RowSpan rows, const Failure* failure, std::string_view key) {
    sawStop_ = sawStop_ || (failure != nullptr && failure->kind == Failure::Kind::stopped);
    if (rows.count == 0) {
        return;
    }
    if (failure != nullptr && staysPending(*failure)) {
        static const Failure pending{Failure::Kind::stopped, Outcome::notSent};
        tally_.countRows(&pending, rows.count);
        if (failure->outcome == Outcome::unknown) {
            ledger_.doubtful.add(rows);
        }
        isComplete_ = false;
    } else {
        tally_.countRows(failure, rows.count);
        if (failure != nullptr) {
            context_.outbox.addReject(rejectOf(*failure, key), rows);
            isComplete_ = isComplete_ && failure->outcome != Outcome::notSent;
        }
        if (resumable_) {
            ledger_.settled.add(rows);
            ledger_.doubtful.remove(rows);
        }
        context_.outbox.settle(rows.end() - 1);
    }
}

void Settlement::reportMendableRow() {
    if (mendable_) {
        context_.outbox.addReject(mendable_->second, mendable_->first);
    }
}

}  // namespace epc::flow
