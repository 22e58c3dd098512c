#include "cli/interrupts.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "job/summary.hpp"

namespace epc::sim {
namespace {

std::atomic<bool> isGraceful = false;

}  // namespace

std::stop_token watchInterrupts() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    const std::stop_source source;
    std::thread([signals, source] {
        for (int signal = 0; sigwait(&signals, &signal) == 0;) {
            if (!isGraceful || !source.request_stop()) {
                ::_exit(exitCancelled);
            }
        }
    }).detach();
    return source.get_token();
}

void stopGracefully() {
    isGraceful = true;
}

}  // namespace epc::sim
