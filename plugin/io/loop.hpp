#pragma once

#include <functional>
#include <map>
#include <memory>

#include "io/task.hpp"

namespace epc::io {

class Loop;
class Poller;

/// One line of work on the loop. It parks until something wakes it; since anything may, it then looks again at
/// whatever it was waiting for.
class Fiber {
public:
    virtual ~Fiber() = default;

    virtual Task<> park() = 0;
    /// Does nothing unless the fiber is parked.
    virtual void wake() = 0;

    Loop& loop;
    /// Tells the fiber to give up any wait for the network or the host.
    bool interrupted = false;
    /// How many seconds after a cancel that happens.
    double grace = usualGrace;
    static constexpr double usualGrace = 0.5;

protected:
    explicit Fiber(Loop& loop) : loop(loop) {}
};

enum class Clock {
    /// Real time, plus whatever virtual time has skipped.
    waiting,
    /// Runs only while the host is inside the library.
    working,
};

/// A handle's event loop and its clocks. Times are in seconds.
class Loop {
public:
    Loop();
    ~Loop();

    /// With virtual time, the waiting clock jumps to the next alarm whenever nothing outside is awaited.
    void useVirtualTime(bool enabled);

    /// The body lives until its coroutine ends, and starts in the next turn. An exception that escapes it comes out of
    /// turn().
    void spawn(std::function<Task<>(Fiber&)> body);
    /// Runs what is ready, or else waits up to `patience` for something to become so.
    void turn(double patience);
    void wakeAll();
    /// Interrupts the fibers whose grace is over.
    void interrupt(double secondsSinceCancel);
    /// Unwinds every fiber, with an exception that no flow catches.
    void abortAll() noexcept;

    double now(Clock clock = Clock::waiting) const;
    /// The waiting clock as it was last read, which costs nothing. It is read when the host enters, when an alarm is
    /// set, and at the end of each turn.
    double lastSeen() const;
    double skipped() const;
    /// How far the waiting clock is ahead of the working one.
    double clockGap() const;
    /// Whether this turn has taken so long that a busy fiber should let the others and the host have theirs.
    bool overdue() const;

    /// The working clock runs between these two.
    void hostEntered();
    void hostLeft();
    /// Holds SIGPIPE back until the host has left. Call it before any TLS operation.
    void shieldFromSigpipe();

    /// Runs a function on the loop. It may be called from any thread, also after the loop is gone.
    using Poster = std::function<void(std::function<void()>)>;
    Poster poster() const;
    Poller& poller();

private:
    friend class Alarm;
    friend class OutsideWait;
    struct State;
    std::unique_ptr<State> state_;
};

/// Wakes a fiber after some time.
class Alarm {
public:
    Alarm(Fiber& fiber, double seconds, Clock clock = Clock::waiting);
    Alarm(const Alarm&) = delete;
    ~Alarm();

    bool rung() const { return rung_; }

private:
    friend class Loop;
    using Schedule = std::multimap<double, Alarm*>;

    Fiber& fiber_;
    Schedule& schedule_;
    Schedule::iterator entry_;
    bool rung_ = false;
};

/// Marks a wait for the network or the host, during which virtual time must not jump.
class OutsideWait {
public:
    explicit OutsideWait(Loop& loop);
    OutsideWait(const OutsideWait&) = delete;
    ~OutsideWait();

private:
    Loop& loop_;
};

}  // namespace epc::io
