#include "flow/load/planner.hpp"

#include <utility>

#include "support/error_count.hpp"

namespace epc::flow {

bool isResendable(const step::CallPlan& plan) {
    return plan.isRepeatable() && !plan.polling && !plan.step.workflow;
}

Planner::Planner(Context& context, Intake& intake, const Ledger& ledger)
    : context_(context),
      intake_(intake),
      ledger_(ledger),
      plan_(context.plan().call()),
      bulk_(context.session.configuration.bulk),
      maxRows_(bulk_ ? UINT64_MAX : 1),
      scope_(context.scope()) {
    if (const auto& batch = plan_.step.batch) {
        maxRows_ = static_cast<uint64_t>(batch->maxRows.value_or(settings::anyInteger));
        maxBytes_ = static_cast<uint64_t>(batch->maxBytes.value_or(settings::anyInteger));
    }
    if (plan_.request.body && !body_) {
        body_.emplace(*plan_.request.body, context.tempDirectory());
    }
    if (plan_.paging) {
        firstPage_.set("next", "null");
        scope_.named = &firstPage_;
    }
}

std::unique_ptr<Work> Planner::next(double deadline) {
    constexpr unsigned rowsBetweenLooksAtTheClock = 64;
    for (unsigned count = 1; !done_; ++count) {
        const Intake::Line* line = intake_.peek();
        if (line == nullptr) {
            if (!intake_.hasEnded() && context_.options.hasInput) {
                return nullptr;
            }
            done_ = true;
            return work_ ? close() : planWithoutRows();
        }
        if (std::unique_ptr<Work> work = take(*line)) {
            return work;
        }
        if (count % rowsBetweenLooksAtTheClock == 0 && context_.session.loop.now() > deadline) {
            return nullptr;
        }
    }
    return nullptr;
}

std::unique_ptr<Work> Planner::planWithoutRows() {
    const bool hasInput = context_.options.hasInput;
    if (sawRows_ || !ledger_.settled.empty() || (hasInput && (!bulk_ || plan_.step.skipEmpty))) {
        return nullptr;
    }
    open(intake_.position(), intake_.position());
    work_->rows.count = hasInput ? 0 : 1;
    if (!bulk_) {
        row_.parse(work_->firstRow = "{}");
        scope_.row = &row_;
    }
    try {
        begin(scope_);
        if (body_ && !bulk_) {
            body_->add(scope_);
        }
    } catch (const Error& error) {
        work_->verdict = {Failure::Kind::input, Outcome::rejected, concat("there is no input: ", error.what()),
                          Failure::Effect::endsRun};
        return std::move(work_);
    }
    return close();
}

/// Returns a call once it is complete, which may leave the line for the next one.
std::unique_ptr<Work> Planner::take(const Intake::Line& line) {
    sawRows_ = true;
    const bool isSettled = ledger_.settled.contains(line.position);
    if (work_ && (isSettled || !belongsToOpenCall(line))) {
        return close();
    }
    if (isSettled) {
        intake_.pop();
        return nullptr;
    }
    if (!work_) {
        open(line.position, line.label);
        work_->key = line.key;
    }
    try {
        if (!addRow(line)) {
            return close();
        }
    } catch (const Error& error) {
        return refuse(line, error.what());
    }
    ++work_->rows.count;
    intake_.pop();
    return ++goodRows_ == maxRows_ ? close() : nullptr;
}

// A call that is sent again must have the rows that it had before, or its idempotency key would lie.
bool Planner::belongsToOpenCall(const Intake::Line& line) const {
    return line.key == work_->key && !ledger_.hasSeamAt(line.position);
}

void Planner::open(uint64_t position, uint64_t label) {
    if (spare_.empty()) {
        work_ = std::make_unique<Work>(context_.tempDirectory());
        work_->output.allowance = std::max(Spool::memoryLimit, context_.allowance());
    } else {
        work_ = std::move(spare_.back());
        spare_.pop_back();
    }
    work_->rows.first = position;
    work_->label = label;
    work_->doubtful = ledger_.doubtful.contains(position);
    goodRows_ = 0;
}

/// Returns false if the call has no room for the row. Throws Error for a bad row.
bool Planner::addRow(const Intake::Line& line) {
    const step::Limits& limits = context_.limits();
    if (line.unreadable) {
        throw Error(std::string(line.text));
    }
    if (std::cmp_greater(line.text.size(), limits.rowBytes)) {
        throw Error(concat("the row is longer than the limit of ", limits.rowBytes, " bytes (MaxRowBytes)"));
    }
    std::optional<rows::Schema>& schema = context_.session.schema;
    const std::string_view text = schema ? schema->apply(line.text) : line.text;
    rows::Row& row = goodRows_ == 0 ? firstRow_ : row_;
    row.parse(text, limits.maxDepth());
    scope_.row = &row;
    scope_.firstRow = &firstRow_;
    if (goodRows_ == 0) {
        begin(scope_);
        work_->firstRow = plan_.readsRowLater() ? text : "";
    }
    if (!body_ || body_->add(scope_, maxBytes_)) {
        return true;
    }
    return goodRows_ > 0 ? false
                         : throw Error(concat("a body with just this row is longer than Batch.MaxBytes, ", maxBytes_));
}

void Planner::begin(const templates::Scope& scope) {
    plan_.request.renderHead(scope, work_->call);
    if (body_) {
        body_->begin(scope, work_->call.body);
    }
}

std::unique_ptr<Work> Planner::close() {
    Work& work = *work_;
    if (body_) {
        body_->finish();
    }
    // Rows that were one call may be replayed as several. With one key, a server would drop all but the first.
    if (!work.key.empty() && std::exchange(replayedKey_, work.key) == work.key) {
        append(work.key, "-r", work.label);
    }
    if (work.key.empty() && (!plan_.step.idempotencyHeader.empty() || plan_.step.workflow)) {
        append(work.key, context_.operationId(), '-', work.rows.first);
        if (bulk_) {
            append(work.key, '-', work.rows.end() - 1);
        }
    }
    if (const auto job = ledger_.jobs.find(work.rows.first); job != ledger_.jobs.end()) {
        work.job = job->second;
    }
    work.makesCall = !work.doubtful || work.job || isResendable(plan_);
    if (!work.makesCall) {
        work.verdict = {Failure::Kind::crash, Outcome::unknown,
                        "an earlier run may have sent this, and ended before it could tell"};
    }
    return std::move(work_);
}

std::unique_ptr<Work> Planner::refuse(const Intake::Line& line, const std::string& cause) {
    const bool forgiven = line.position == ledger_.badRow;
    const uint64_t label = line.label;
    const bool isFatal = line.isFatal;
    work_->badRows.push({line.position, label}, cause);
    ++work_->rows.count;
    intake_.pop();
    if (isFatal || (!forgiven && ErrorCount::reaches(++badRows_, plan_.step.errorHandling.input.acceptanceNumber))) {
        work_->endsRun = done_ = true;
        if (goodRows_ > 0) {
            work_->verdict = {Failure::Kind::stopped, Outcome::notSent,
                              concat("row ", label, " of the same call is bad")};
        }
        return std::move(work_);
    }
    return goodRows_ == 0 ? std::move(work_) : nullptr;
}

std::unique_ptr<Work> Planner::abandon() {
    done_ = true;
    return std::move(work_);
}

void Planner::recycle(std::unique_ptr<Work> work) {
    work->output.clear();
    context_.session.bench.spareOutput.takeFrom(work->output.text);
    // No more are ever spare than were once in use, and few of those may be large.
    constexpr size_t mostLarge = 256;
    const size_t mostKeptBytes = spare_.size() < mostLarge ? 16 << 10 : 1 << 10;
    if (work->call.body.size() + work->output.text.capacity() < mostKeptBytes) {
        work->clear();
        spare_.push_back(std::move(work));
    }
}

}  // namespace epc::flow
