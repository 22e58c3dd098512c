#pragma once

#include "flow/load/load.hpp"

namespace epc::flow {

/// One run, as the host drives it.
class Run {
public:
    /// Takes epc_start's message. Throws ErrorAt.
    Run(Session& session, std::string_view message);
    ~Run();

    /// Works until there is an event, or for `patience` seconds. `isCancelled` is asked between turns.
    void next(double patience, const std::function<bool()>& isCancelled, epc_event& event);

    bool takesInput() const { return load_.takesInput(); }
    bool hasEnded() const { return load_.hasEnded(); }
    void feed(const epc_input& input) { load_.feed(input); }
    bool answer(uint64_t id, bool failed, std::string_view text) { return context_.questions.answer(id, failed, text); }

private:
    void checkTlsFiles();
    double enforceCancel(double now);
    void reportProgress(double now);

    Context context_;
    Load load_;
    std::optional<double> cancelledAt_;
    double reportedAt_ = 0;
    uint64_t reportedActivity_;
    bool hasBegun_ = false;
};

}  // namespace epc::flow
