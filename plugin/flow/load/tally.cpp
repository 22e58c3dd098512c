#include "flow/load/tally.hpp"

#include <cmath>

namespace epc::flow {
namespace {

using Kind = Failure::Kind;
using Effect = Failure::Effect;

}  // namespace

std::string_view nameOf(Kind kind) {
    static constexpr std::string_view names[] = {"functional", "technical", "input", "stopped", "crash"};
    return names[static_cast<size_t>(kind)];
}

std::string_view nameOf(Outcome outcome) {
    static constexpr std::string_view names[] = {"rejected", "unknown", "not-sent"};
    return names[static_cast<size_t>(outcome)];
}

Tally::Tally(Context& context)
    : context_(context),
      requestsBefore_(context.session.client.requestsSent()),
      skippedBefore_(context.session.loop.skipped()) {}

Tally::Cause Tally::causeOf(const Failure& failure, uint64_t label) {
    return {failure.kind == Kind::input          ? "FailedInput"
            : failure.effect == Effect::timesOut ? "FailedTimeout"
                                                 : "FailedConnector",
            failure.effect == Effect::refusesRun ? "setup" : nameOf(failure.kind), failure.message, label};
}

void Tally::fail(Cause cause) {
    if (!fatal_) {
        fatal_ = std::move(cause);
        context_.stop();
    }
}

std::optional<std::string> Tally::noteError(Kind kind, int status) {
    const step::ErrorHandling& handling = context_.plan().step().errorHandling;
    const step::Budget* const budgets[] = {&handling.functional, &handling.technical, &handling.input};
    return errors_.note(std::string(nameOf(kind)), status, budgets[static_cast<size_t>(kind)]->acceptanceNumber);
}

void Tally::noteCall(const Verdict& verdict, uint64_t label) {
    if (!verdict) {
        ++succeededCalls_;
        errors_.noteSuccess();
        return;
    }
    if (verdict->kind == Kind::stopped || verdict->kind == Kind::crash) {
        hasExcusedErrors_ = hasExcusedErrors_ || verdict->kind == Kind::crash;
        return;
    }
    Cause cause = causeOf(*verdict, label);
    firstError_ = firstError_.value_or(cause);
    if (verdict->effect == Effect::endsRun || verdict->effect == Effect::refusesRun) {
        fail(std::move(cause));
    } else if (const std::optional<std::string> reason = noteError(verdict->kind, verdict->status)) {
        cause.message += *reason;
        fail(std::move(cause));
    }
}

void Tally::noteBadRow(uint64_t label, const std::string& cause, bool endsRun, bool forgiven) {
    Cause error = causeOf({Kind::input, Outcome::rejected, cause}, label);
    hasExcusedErrors_ = hasExcusedErrors_ || forgiven;
    if (!forgiven && !firstError_) {
        firstError_ = error;
    }
    const std::optional<std::string> reason = forgiven ? std::nullopt : noteError(Kind::input, 0);
    if (endsRun || reason) {
        error.message += reason.value_or("");
        fail(std::move(error));
    }
}

void Tally::countRows(const Failure* failure, uint64_t rows) {
    if (failure != nullptr || context_.options.dryRun) {
        undelivered_[static_cast<size_t>(failure != nullptr ? failure->outcome : Outcome::notSent)] += rows;
    } else {
        delivered_ += rows;
    }
}

uint64_t Tally::activity() const {
    return delivered_ + undelivered_[0] + undelivered_[1] + undelivered_[2] + context_.session.client.requestsSent();
}

/// The start of a progress report or of END, which a host may ask for with each row.
std::string Tally::counts() const {
    constexpr size_t usualEnd = 256;
    std::string out;
    out.reserve(usualEnd);
    append(out, R"({"Rows":{"Input":)", delivered_ + undelivered_[0] + undelivered_[1] + undelivered_[2],
           R"(,"Delivered":)", delivered_, R"(,"Rejected":)", undelivered_[0], R"(,"Unknown":)", undelivered_[1],
           R"(,"NotSent":)", undelivered_[2], R"(},"Requests":)",
           context_.session.client.requestsSent() - requestsBefore_);
    return out;
}

std::string Tally::progress() const {
    return counts() + R"(,"Level":"progress"})";
}

std::string Tally::end(bool foundNoData, bool wasCutShort, bool isComplete) const {
    std::optional<Cause> cause = fatal_ ? fatal_ : succeededCalls_ == 0 ? firstError_ : std::nullopt;
    if (wasCutShort && !fatal_) {
        cause = {"FailedCancelledByUser", "cancelled", "the run was cancelled", 0};
    }
    const bool hasErrors = firstError_ || hasExcusedErrors_ || context_.flawedAnswers > 0;
    const std::string_view status = cause                  ? cause->status
                                    : hasErrors            ? "FinishedWithErrors"
                                    : foundNoData          ? "FinishedNoData"
                                    : succeededCalls_ == 0 ? "NothingToProcess"
                                                           : "FinishedSuccess";
    json::Object error;
    if (cause) {
        const bool namesRow = cause->row > 0 && context_.options.hasInput && cause->kind != "setup";
        error.text("Kind", cause->kind)
            .text("Message", concat(namesRow ? concat("row ", cause->row, ": ") : "", cause->message));
    }
    const double skipped = context_.session.loop.skipped() - skippedBefore_;
    std::string out = counts();
    append(out, R"(,"Status":")", status, R"(","Error":)", cause ? error.str() : "null", R"(,"Complete":)",
           isComplete ? "true" : "false", R"(,"Stopped":)", fatal_ || wasCutShort ? "true" : "false",
           R"(,"SkippedSeconds":)", skipped > 0 ? toText(std::round(skipped * 1000) / 1000) : "0", '}');
    return out;
}

}  // namespace epc::flow
