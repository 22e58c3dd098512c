#pragma once

#include "flow/context.hpp"
#include "support/error_count.hpp"

namespace epc::flow {

/// Counts a run's rows and errors, and says when it has failed and how it ended.
class Tally {
public:
    explicit Tally(Context& context);

    /// Notes how a call ended. Stops the run if that is one error too many.
    void noteCall(const Verdict& verdict, uint64_t label);
    void noteBadRow(uint64_t label, const std::string& cause, bool endsRun, bool forgiven);
    void countRows(const Failure* failure, uint64_t rows);

    /// A LOG event's data.
    std::string progress() const;
    /// Changes whenever progress() would.
    uint64_t activity() const;
    /// `wasCutShort`: a cancel came before all work was done.
    std::string end(bool foundNoData, bool wasCutShort, bool isComplete) const;

private:
    struct Cause {
        std::string_view status;
        std::string_view kind;
        std::string message;
        uint64_t row;
    };

    static Cause causeOf(const Failure& failure, uint64_t label);
    void fail(Cause cause);
    /// As ErrorCount::note(), with the step's budget for that kind.
    std::optional<std::string> noteError(Failure::Kind kind, int status);
    std::string counts() const;

    Context& context_;
    const uint64_t requestsBefore_;
    const double skippedBefore_;
    uint64_t delivered_ = 0;
    uint64_t undelivered_[3] = {};
    uint64_t succeededCalls_ = 0;
    ErrorCount errors_;
    bool hasExcusedErrors_ = false;
    std::optional<Cause> firstError_;
    std::optional<Cause> fatal_;
};

std::string_view nameOf(Failure::Kind kind);
std::string_view nameOf(Outcome outcome);

}  // namespace epc::flow
