#include "flow/events/questions.hpp"

namespace epc::flow {

io::Task<Questions::Reply> Questions::ask(io::Fiber& fiber, std::string question, double timeout) {
    const uint64_t id = ++lastId_;
    Open& open = open_[id];
    open.fiber = &fiber;
    outbox_.add(EPC_EVENT_ASK, std::move(question), {}, id);
    const io::OutsideWait outside(fiber.loop);
    const io::Alarm deadline(fiber, timeout);
    while (open.reply.state == Reply::State::open) {
        if (fiber.interrupted || deadline.rung()) {
            open.reply.state = fiber.interrupted ? Reply::State::interrupted : Reply::State::timedOut;
            break;
        }
        co_await fiber.park();
    }
    co_return std::move(open_.extract(id).mapped().reply);
}

bool Questions::answer(uint64_t id, bool failed, std::string_view text) {
    const auto found = open_.find(id);
    if (found != open_.end() && found->second.reply.state == Reply::State::open) {
        found->second.reply = {failed ? Reply::State::declined : Reply::State::answered, std::string(text)};
        found->second.fiber->wake();
    }
    return id > 0 && id <= lastId_;
}

}  // namespace epc::flow
