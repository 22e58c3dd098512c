#pragma once

#include "flow/load/planner.hpp"
#include "flow/load/reservations.hpp"
#include "flow/load/settlement.hpp"
#include "flow/new_data/reader.hpp"

namespace epc::flow {

/// Moves a run's rows through planning, the workers and settlement, with bounded memory and in input order.
///
///     queue_:  | started, oldest first | cleared to start | planned ahead |
///              0                    started_           cleared_
class Load {
public:
    /// Throws ErrorAt.
    explicit Load(Context& context);

    /// Does what can be done between turns of the loop. Returns the seconds until it has more to do.
    double tend();

    void feed(const epc_input& input);
    /// Whether there is room for rows, and the host hasn't been told so since its last feed.
    bool wantsInput() const;
    void noteAsked() { askedForInput_ = true; }
    /// Fails the run, for something that the user must set up.
    void refuse(const std::string& cause);
    bool takesInput() const { return context_.options.hasInput && !intake_.hasEnded(); }
    const Tally& tally() const { return tally_; }
    bool hasEnded() const { return hasEnded_; }

private:
    class Reporter;

    bool planAhead();
    bool hasPlannedEnough() const;
    double reserve(bool isPlanning);
    void checkpoint();
    void findWorker();
    bool mayStart() const;
    io::Task<> work(io::Fiber& fiber);
    io::Task<Verdict> carryOut(io::Fiber& fiber, Work& work, Answer& answer, rows::Row& row);
    void settleFinished();
    void end();

    Context& context_;
    const step::CallPlan& plan_;
    const size_t concurrency_;
    std::optional<NewDataReader> newData_;
    const bool resumable_;
    Intake& intake_ = context_.session.bench.intake;
    Ledger ledger_;
    Planner planner_;
    Tally tally_;
    Settlement settlement_;
    Reservations reservations_;

    std::deque<std::unique_ptr<Work>>& queue_ = context_.session.bench.queue;
    size_t started_ = 0;
    size_t cleared_ = 0;
    uint64_t plannedBytes_ = 0;
    uint64_t heldBytes_ = 0;
    size_t workers_ = 0;
    size_t arriving_ = 0;
    io::WaitList idle_;
    bool askedForInput_ = false;
    bool hasEnded_ = false;
};

}  // namespace epc::flow
