#pragma once

#include "flow/load/intake.hpp"
#include "flow/load/ledger.hpp"
#include "flow/load/work.hpp"

namespace epc::flow {

/// Turns input rows into rendered calls: one for each row, for each batch, or for all.
class Planner {
public:
    Planner(Context& context, Intake& intake, const Ledger& ledger);

    /// Null if more input is needed, the time is up, or all is planned.
    std::unique_ptr<Work> next(double deadline);
    /// Gives up, and returns the rows of the call that was being built, if any.
    std::unique_ptr<Work> abandon();
    bool isDone() const { return done_; }
    void recycle(std::unique_ptr<Work> work);

private:
    std::unique_ptr<Work> planWithoutRows();
    std::unique_ptr<Work> take(const Intake::Line& line);
    bool belongsToOpenCall(const Intake::Line& line) const;
    bool addRow(const Intake::Line& line);
    void begin(const templates::Scope& scope);
    std::unique_ptr<Work> close();
    std::unique_ptr<Work> refuse(const Intake::Line& line, const std::string& cause);
    void open(uint64_t position, uint64_t label);

    Context& context_;
    Intake& intake_;
    const Ledger& ledger_;
    const step::CallPlan& plan_;
    const bool bulk_;
    uint64_t maxRows_ = UINT64_MAX;
    uint64_t maxBytes_ = UINT64_MAX;

    std::unique_ptr<Work> work_;
    std::vector<std::unique_ptr<Work>>& spare_ = context_.session.bench.spareWork;
    std::optional<templates::BodyWriter>& body_ = context_.session.bench.body;
    rows::Row& row_ = context_.session.bench.row;
    rows::Row& firstRow_ = context_.session.bench.firstRow;
    templates::Values firstPage_;
    templates::Scope scope_;
    std::string replayedKey_;
    uint64_t goodRows_ = 0;
    uint64_t badRows_ = 0;
    bool sawRows_ = false;
    bool done_ = false;
};

/// Whether a call that an earlier run may have sent can be sent again.
bool isResendable(const step::CallPlan& plan);

}  // namespace epc::flow
