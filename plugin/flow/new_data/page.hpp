#pragma once

#include "flow/call/answer.hpp"
#include "flow/new_data/timestamp.hpp"
#include "flow/new_data/window.hpp"
#include "step/call_plan.hpp"

namespace epc::flow {

/// One answer of the API, checked. It points into the Answer.
struct Page {
    struct Entry {
        Window::Record record;
        const json::Value* id;
        const json::Value* value;
    };

    /// Throws Error unless the answer is a list of records, in order, from `since` on. `notation` becomes theirs.
    void read(const step::CallPlan& plan, Answer& answer, const std::optional<Instant>& since, Notation& notation);

    /// The records, sorted, to compare pages whose ties are shuffled.
    std::vector<Window::Record> records() const;

    std::vector<Entry> entries;
    /// The server's Date, else this machine's clock.
    Instant serverTime;
};

}  // namespace epc::flow
