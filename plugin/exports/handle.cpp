#include "exports/handle.hpp"

#include "flow/run.hpp"
#include "io/signal_block.hpp"

using epc::exports::Misuse;

epc_handle::epc_handle() = default;

epc_handle::~epc_handle() {
    const epc::io::SigpipeShield shield;
    run_.reset();
    session_.reset();
}

void epc_handle::expectRunning(bool running, std::string_view call) const {
    if ((run_ != nullptr) != running) {
        throw Misuse(EPC_WRONG_STATE, epc::concat(call, running ? " needs a run" : " must wait for the run's END"));
    }
}

void epc_handle::configure(std::string_view message) {
    expectRunning(false, "epc_configure");
    const epc::io::SigpipeShield shield;
    session_ = std::make_unique<epc::flow::Session>(loop_, epc::step::readConfiguration(message));
    loop_.useVirtualTime(session_->configuration.host.virtualTime);
}

uint64_t epc_handle::start(std::string_view message) {
    expectRunning(false, "epc_start");
    if (!session_) {
        throw Misuse(EPC_WRONG_STATE, "epc_start needs epc_configure first");
    }
    run_ = std::make_unique<epc::flow::Run>(*session_, message);
    return ++latestRun_;
}

void epc_handle::next(uint32_t timeoutMs, epc_event& event) {
    expectRunning(true, "epc_next");
    run_->next(
        timeoutMs / 1000.0, [this] { return cancelledRun_ == latestRun_; }, event);
    if (event.kind == EPC_EVENT_END) {
        end_.assign(event.data, event.data_size);
        event.data = end_.data();
        run_.reset();
    }
}

void epc_handle::feed(const epc_input& input) {
    expectRunning(true, "epc_feed");
    if (!run_->takesInput()) {
        throw Misuse(EPC_WRONG_STATE, "epc_feed needs a run with HasInput, before EPC_INPUT_END");
    }
    if (!epc::http::isHeaderValue({input.key, input.key_size})) {
        throw Misuse(EPC_BAD_ARGUMENT,
                     "a key goes into a header, so it can't hold a line break or a control character");
    }
    run_->feed(input);
}

void epc_handle::answer(uint64_t id, bool failed, std::string_view text) {
    expectRunning(true, "epc_answer");
    if (!run_->answer(id, failed, text)) {
        throw Misuse(EPC_BAD_ARGUMENT, epc::concat("no ASK had the ID ", id));
    }
}

void epc_handle::cancel(uint64_t run) {
    uint64_t before = cancelledRun_;
    while (run > before && run <= latestRun_ && !cancelledRun_.compare_exchange_weak(before, run)) {
    }
    post_([] {});
}
