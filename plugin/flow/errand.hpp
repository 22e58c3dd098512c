// The flows: what is done for one call's rows. Each is built on send().
#pragma once

#include "flow/call/caller.hpp"
#include "flow/output_row.hpp"

namespace epc::flow {

/// A job on the server, as much of it as a later run needs to go on polling.
struct Job {
    /// The values of Polling.Expressions, as a JSON object; empty if they can't be kept.
    std::string values;
    Instant deadline;
    int64_t polls = 0;
};

/// Hears how an errand is getting on.
class Progress {
public:
    /// The output so far can leave.
    virtual void outputGrew() {}
    virtual void jobChanged(const Job&) {}

protected:
    ~Progress() = default;
};

struct Errand {
    /// The step's rules, for this errand's first call.
    CallRules rules() const;
    /// Writes the answer to the output.
    void deliver(uint64_t page = 1);

    Context& context;
    io::Fiber& fiber;
    const step::CallPlan& plan;
    /// Rendered already. A flow may change it.
    step::Call& call;
    Answer& answer;
    Output& output;
    Progress& progress;
    templates::Scope scope;
    CallInfo rows;
    std::string_view key;
    /// An earlier run may have sent the call.
    bool doubtful = false;
    /// An earlier run has submitted this job.
    const Job* job = nullptr;
    /// It is a workflow's task, so its output stays inside, and the row's work has begun.
    bool isTask = false;
};

/// Does whatever the errand's step asks for, short of getnewdata.
io::Task<Verdict> perform(Errand& errand);

io::Task<Verdict> followPages(Errand& errand);
io::Task<Verdict> awaitJob(Errand& errand);
io::Task<Verdict> runWorkflow(Errand& errand);

}  // namespace epc::flow
