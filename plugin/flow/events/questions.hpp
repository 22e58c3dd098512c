#pragma once

#include <map>

#include "flow/events/outbox.hpp"
#include "io/loop.hpp"

namespace epc::flow {

/// What a run has asked its host.
class Questions {
public:
    struct Reply {
        enum class State { open, answered, declined, timedOut, interrupted };

        State state = State::open;
        /// The answer, or the reason for declining.
        std::string text;
    };

    /// IDs go on from `lastId`, which outlives the run, so that a late reply can't be taken for a new one.
    Questions(Outbox& outbox, uint64_t& lastId) : outbox_(outbox), lastId_(lastId) {}

    io::Task<Reply> ask(io::Fiber& fiber, std::string question, double timeout);
    /// Returns false for an ID that was never given out.
    bool answer(uint64_t id, bool failed, std::string_view text);

private:
    struct Open {
        io::Fiber* fiber;
        Reply reply;
    };

    Outbox& outbox_;
    uint64_t& lastId_;
    std::map<uint64_t, Open> open_;
};

}  // namespace epc::flow
