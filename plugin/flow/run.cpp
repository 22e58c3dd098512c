#include "flow/run.hpp"

#include <cmath>
#include <utility>

namespace epc::flow {
namespace {

/// Runs the working clock.
class Visit {
public:
    explicit Visit(io::Loop& loop) : loop_(loop) { loop.hostEntered(); }
    Visit(const Visit&) = delete;
    ~Visit() { loop_.hostLeft(); }

private:
    io::Loop& loop_;
};

/// The time on a clock that virtual time doesn't move.
double realTime(const io::Loop& loop) {
    return loop.lastSeen() - loop.skipped();
}

}  // namespace

Run::Run(Session& session, std::string_view message)
    : context_(session, message), load_(context_), reportedActivity_(load_.tally().activity()) {}

Run::~Run() {
    context_.session.loop.abortAll();
}

void Run::next(double patience, const std::function<bool()>& isCancelled, epc_event& event) {
    io::Loop& loop = context_.session.loop;
    Outbox& outbox = context_.outbox;
    const Visit visit(loop);
    const double deadline = realTime(loop) + patience;
    outbox.hostReturned(loop.lastSeen());
    if (!std::exchange(hasBegun_, true)) {
        reportedAt_ = realTime(loop);
        checkTlsFiles();
    }
    for (bool isLate = false;;) {
        if (outbox.take(event, loop.lastSeen(), isLate)) {
            return;
        }
        if (!cancelledAt_ && isCancelled()) {
            cancelledAt_ = realTime(loop);
            context_.cancelled = true;
            context_.stop();
        }
        const double untilTending = load_.tend();
        const bool asks = !load_.hasEnded() && load_.wantsInput();
        if (outbox.take(event, loop.lastSeen(), isLate || asks)) {
            return;
        }
        if (asks) {
            load_.noteAsked();
            return outbox.signal(event, EPC_EVENT_NEED_INPUT);
        }
        if (isLate) {
            return outbox.signal(event, EPC_EVENT_IDLE);
        }
        const double now = realTime(loop);
        loop.turn(std::min({deadline - now, untilTending, outbox.patience(loop.lastSeen()), enforceCancel(now)}));
        isLate = realTime(loop) >= deadline;
        reportProgress(now);
    }
}

void Run::checkTlsFiles() {
    try {
        context_.session.client.checkTlsFiles();
    } catch (const Error& error) {
        load_.refuse(concat("Endpoint.", error.what()));
    }
}

/// Returns the seconds until it must be called again.
double Run::enforceCancel(double now) {
    constexpr double tick = 0.02;
    if (!cancelledAt_) {
        return HUGE_VAL;
    }
    context_.session.loop.interrupt(now - *cancelledAt_);
    return tick;
}

void Run::reportProgress(double now) {
    constexpr double interval = 0.2;
    if (now - reportedAt_ >= interval && load_.tally().activity() != reportedActivity_) {
        reportedAt_ = now;
        reportedActivity_ = load_.tally().activity();
        context_.outbox.add(EPC_EVENT_LOG, load_.tally().progress());
    }
}

}  // namespace epc::flow
