#include "io/loop.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <chrono>
#include <cmath>
#include <deque>
#include <list>
#include <optional>
#include <utility>

#include "io/poller.hpp"
#include "io/signal_block.hpp"

namespace epc::io {
namespace {

namespace asio = boost::asio;

struct Aborted {};

double steadySeconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class AsioFiber final : public Fiber {
public:
    AsioFiber(Loop& loop, std::deque<AsioFiber*>& ready) : Fiber(loop), ready_(ready) {}

    Task<> park() override {
        return asio::async_initiate<const asio::use_awaitable_t<>&, Signature>(
            [this](Handler&& handler) { parked_.emplace(std::move(handler)); }, asio::use_awaitable);
    }

    void wake() override {
        if (parked_ && !std::exchange(queued_, true)) {
            ready_.push_back(this);
        }
    }

    void resume(const std::exception_ptr& exception) {
        Handler handler = std::move(*parked_);
        parked_.reset();
        queued_ = false;
        handler(exception);
    }

    /// Null while the fiber rests.
    std::function<Task<>(Fiber&)> body;

private:
    using Signature = void(std::exception_ptr);
    using Handler = asio::async_result<asio::use_awaitable_t<>, Signature>::handler_type;

    std::deque<AsioFiber*>& ready_;
    std::optional<Handler> parked_;
    bool queued_ = false;
};

}  // namespace

struct Loop::State {
    Poller poller;
    /// Only starts and ends the fibers' coroutines.
    asio::io_context launcher{1};
    asio::executor_work_guard<asio::io_context::executor_type> keepRunning{launcher.get_executor()};
    std::list<AsioFiber> fibers;
    /// Kept for the next body, since Asio needs two trips through its queue to start and end a coroutine.
    std::list<AsioFiber> resting;
    std::deque<AsioFiber*> ready;
    std::exception_ptr escaped;
    Alarm::Schedule schedules[2];

    std::optional<SigpipeShield> shield;
    bool hostIsInside = false;
    bool virtualTime = false;
    int outsideWaits = 0;
    unsigned spinsToSkip = 0;
    unsigned spinPenalty = 0;
    double origin = steadySeconds();
    double skipped = 0;
    double hostTime = 0;
    double hostLeftAt = origin;
    double turnStartedAt = origin;
    double lastSeen = origin;

    double readClock() { return lastSeen = steadySeconds(); }

    /// Runs one body after another, until it is aborted while it has none.
    Task<> serve(std::list<AsioFiber>::iterator fiber) {
        while (true) {
            try {
                while (!fiber->body) {
                    co_await fiber->park();
                }
                co_await fiber->body(*fiber);
            } catch (...) {
                if (!fiber->body) {
                    throw;
                }
                escaped = escaped ? escaped : std::current_exception();
            }
            fiber->body = nullptr;
            resting.splice(resting.begin(), fibers, fiber);
        }
    }

    Alarm::Schedule& schedule(Clock clock) { return schedules[static_cast<size_t>(clock)]; }
    double offset(Clock clock) const { return (clock == Clock::waiting ? skipped : -hostTime) - origin; }

    void resumeReady(const std::exception_ptr& exception = nullptr) {
        while (!ready.empty()) {
            AsioFiber* fiber = ready.front();
            ready.pop_front();
            fiber->resume(exception);
        }
    }

    void abort(std::list<AsioFiber>& some) {
        for (AsioFiber& fiber : some) {
            fiber.wake();
        }
        resumeReady(std::make_exception_ptr(Aborted()));
    }

    double untilNextAlarm(Clock clock, double steadyNow) {
        const Alarm::Schedule& alarms = schedule(clock);
        return alarms.empty() ? HUGE_VAL : alarms.begin()->first - (steadyNow + offset(clock));
    }

    void wait(double patience) {
        const double steadyNow = readClock();
        double untilWaitEnds = untilNextAlarm(Clock::waiting, steadyNow);
        if (virtualTime && outsideWaits == 0 && untilWaitEnds > 0 && untilWaitEnds != HUGE_VAL) {
            skipped += std::exchange(untilWaitEnds, 0);
        }
        const double seconds = std::min({patience, untilWaitEnds, untilNextAlarm(Clock::working, steadyNow)});
        if (!poller.poll() && seconds > 0 && !(outsideWaits > 0 && spin(steadyNow))) {
            poller.sleep(seconds);
            poller.poll();
        }
    }

    // A server on the same machine or rack answers sooner than a sleeping core wakes up, so it pays to keep looking
    // for a moment. Each miss doubles the number of waits that go without, so slower servers cost next to nothing.
    bool spin(double since) {
        constexpr double longestSpin = 60e-6;
        constexpr unsigned mostSkipped = 1024;
        if (spinsToSkip > 0) {
            --spinsToSkip;
            return false;
        }
        while (steadySeconds() - since < longestSpin) {
            if (poller.poll()) {
                spinPenalty /= 2;
                return true;
            }
        }
        spinsToSkip = spinPenalty = std::min(2 * spinPenalty + 1, mostSkipped);
        return false;
    }

    void ringAlarms() {
        for (const Clock clock : {Clock::waiting, Clock::working}) {
            Alarm::Schedule& alarms = schedule(clock);
            while (untilNextAlarm(clock, turnStartedAt) <= 0) {
                Alarm& alarm = *alarms.begin()->second;
                alarms.erase(alarms.begin());
                alarm.rung_ = true;
                alarm.fiber_.wake();
            }
        }
    }
};

Loop::Loop() : state_(std::make_unique<State>()) {}

Loop::~Loop() {
    abortAll();
    state_->abort(state_->resting);
    state_->launcher.poll();
}

void Loop::spawn(std::function<Task<>(Fiber&)> body) {
    State& state = *state_;
    if (state.resting.empty()) {
        const auto fiber = state.resting.emplace(state.resting.end(), *this, state.ready);
        asio::co_spawn(state.launcher, state.serve(fiber), asio::detached);
        state.launcher.poll();
    }
    state.fibers.splice(state.fibers.end(), state.resting, state.resting.begin());
    AsioFiber& fiber = state.fibers.back();
    fiber.body = std::move(body);
    fiber.interrupted = false;
    fiber.grace = Fiber::usualGrace;
    fiber.wake();
}

void Loop::turn(double patience) {
    State& state = *state_;
    if (state.ready.empty()) {
        state.wait(patience);
        state.readClock();
    }
    state.turnStartedAt = state.lastSeen;
    state.ringAlarms();
    state.resumeReady();
    state.readClock();
    if (state.escaped) {
        std::rethrow_exception(std::exchange(state.escaped, nullptr));
    }
}

void Loop::wakeAll() {
    for (AsioFiber& fiber : state_->fibers) {
        fiber.wake();
    }
}

void Loop::interrupt(double secondsSinceCancel) {
    for (AsioFiber& fiber : state_->fibers) {
        if (fiber.grace <= secondsSinceCancel && !std::exchange(fiber.interrupted, true)) {
            fiber.wake();
        }
    }
}

void Loop::useVirtualTime(bool enabled) {
    state_->virtualTime = enabled;
}

void Loop::abortAll() noexcept {
    while (!state_->fibers.empty()) {
        state_->abort(state_->fibers);
    }
    state_->escaped = nullptr;
}

double Loop::now(Clock clock) const {
    return state_->readClock() + state_->offset(clock);
}

double Loop::lastSeen() const {
    return state_->lastSeen + state_->offset(Clock::waiting);
}

double Loop::clockGap() const {
    return state_->skipped + state_->hostTime;
}

double Loop::skipped() const {
    return state_->skipped;
}

bool Loop::overdue() const {
    constexpr double longestTurn = 0.005;
    return steadySeconds() - state_->turnStartedAt > longestTurn;
}

void Loop::hostEntered() {
    state_->hostIsInside = true;
    state_->hostTime += state_->readClock() - state_->hostLeftAt;
}

void Loop::hostLeft() {
    state_->shield.reset();
    state_->hostIsInside = false;
    state_->hostLeftAt = state_->lastSeen;
}

void Loop::shieldFromSigpipe() {
    if (state_->hostIsInside && !state_->shield) {
        state_->shield.emplace();
    }
}

Loop::Poster Loop::poster() const {
    return state_->poller.poster();
}

Poller& Loop::poller() {
    return state_->poller;
}

Alarm::Alarm(Fiber& fiber, double seconds, Clock clock)
    : fiber_(fiber),
      schedule_(fiber.loop.state_->schedule(clock)),
      entry_(schedule_.emplace_hint(schedule_.end(), fiber.loop.now(clock) + seconds, this)) {}

Alarm::~Alarm() {
    if (!rung_) {
        schedule_.erase(entry_);
    }
}

OutsideWait::OutsideWait(Loop& loop) : loop_(loop) {
    ++loop_.state_->outsideWaits;
}

OutsideWait::~OutsideWait() {
    --loop_.state_->outsideWaits;
}

}  // namespace epc::io
