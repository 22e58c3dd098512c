// The loop's wait for descriptors and for other threads. Asio's reactor would call epoll_ctl for every wait, which
// is a twentieth of a fast call; here a descriptor is registered once.
#pragma once

#include <cstdint>
#include <memory>

#include "io/loop.hpp"
#include "support/file.hpp"

namespace epc::io {

/// Throws std::system_error.
class Poller {
public:
    Poller();
    ~Poller();

    /// Wakes the fibers whose descriptors are ready, and runs what was posted. Returns whether there was any news.
    bool poll();
    /// Returns once poll() has something to do, or sooner.
    void sleep(double seconds) const;
    Loop::Poster poster() const;

private:
    friend class Readiness;
    struct Mailbox;

    void control(int operation, int descriptor, void* watcher) const;
    void runPosted();

    File epoll_;
    std::shared_ptr<Mailbox> mailbox_;
};

/// Watches a descriptor that someone else owns, and that must stay open for as long as this lives.
class Readiness {
public:
    enum Direction : uint8_t { read = 1, write = 2 };

    Readiness(Loop& loop, int descriptor);
    Readiness(const Readiness&) = delete;
    ~Readiness();

    /// Wakes the fiber once, when the descriptor is ready.
    void notify(Fiber& fiber, Direction direction);
    /// Forgets the fiber.
    void release() { awaited_ = 0; }
    /// The descriptor has just said EAGAIN, which saves the next notify() a system call.
    void noteExhausted(Direction direction) { mayBeReady_ &= ~unsigned{direction}; }

private:
    friend class Poller;
    void report(uint32_t events);

    Poller& poller_;
    int descriptor_;
    Fiber* fiber_ = nullptr;
    unsigned awaited_ = 0;
    /// The kernel has reported these, and reports only changes.
    unsigned mayBeReady_ = 0;
};

}  // namespace epc::io
