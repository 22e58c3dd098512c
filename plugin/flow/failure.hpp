#pragma once

#include <optional>
#include <string>

#include "support/error.hpp"

namespace epc::flow {

/// What became of a row that wasn't delivered.
enum class Outcome { rejected, unknown, notSent };

struct Failure {
    enum class Kind {
        functional,
        technical,
        input,
        /// The run was cancelled, or had failed on another row.
        stopped,
        /// An earlier run may have sent the row, and died.
        crash,
    };
    enum class Effect {
        /// Counts against its kind's budget.
        counts,
        /// The same, and the run's status says that a job took too long.
        timesOut,
        /// Ends the run, since no other row could fare better.
        endsRun,
        /// The same, for something that the user must set up.
        refusesRun,
    };

    Kind kind;
    Outcome outcome;
    std::string message;
    Effect effect = Effect::counts;
    /// The answer's status and output row, if there was one.
    int status = 0;
    std::string response;
};

/// How a flow ends: with nothing, if its rows were delivered.
using Verdict = std::optional<Failure>;

/// A checkpoint that was made for another endpoint or step.
class ForeignCheckpoint : public ErrorAt {
public:
    explicit ForeignCheckpoint(const std::string& cause) : ErrorAt("Checkpoint", cause) {}
};

}  // namespace epc::flow
