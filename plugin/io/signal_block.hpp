#pragma once

#include <pthread.h>

#include <csignal>
#include <ctime>

namespace epc::io {

/// Blocks signals on this thread for as long as it lives.
class SignalBlock {
public:
    explicit SignalBlock(const sigset_t& signals) { pthread_sigmask(SIG_BLOCK, &signals, &before_); }
    SignalBlock(const SignalBlock&) = delete;
    ~SignalBlock() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

/// OpenSSL writes with write(2), so a closed connection raises SIGPIPE, which would kill the host. This holds the
/// signal back, and drops it unless it was pending before.
class SigpipeShield {
public:
    SigpipeShield() : block_(sigpipe_), wasPending_(isPending()) {}
    SigpipeShield(const SigpipeShield&) = delete;
    ~SigpipeShield() {
        if (!wasPending_) {
            const timespec noWait{};
            sigtimedwait(&sigpipe_, nullptr, &noWait);
        }
    }

private:
    static sigset_t onlySigpipe() {
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, SIGPIPE);
        return signals;
    }

    static bool isPending() {
        sigset_t pending;
        sigpending(&pending);
        return sigismember(&pending, SIGPIPE) == 1;
    }

    sigset_t sigpipe_ = onlySigpipe();
    SignalBlock block_;
    bool wasPending_;
};

}  // namespace epc::io
