#include "io/poller.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <cmath>
#include <mutex>
#include <system_error>
#include <vector>

namespace epc::io {

struct Poller::Mailbox {
    std::mutex mutex;
    /// Closed once the loop is gone.
    File bell = File::adopt(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "an eventfd");
    std::vector<std::function<void()>> posted;
};

Poller::Poller()
    : epoll_(File::adopt(::epoll_create1(EPOLL_CLOEXEC), "an epoll instance")), mailbox_(std::make_shared<Mailbox>()) {
    control(EPOLL_CTL_ADD, mailbox_->bell.descriptor(), nullptr);
}

Poller::~Poller() {
    const std::lock_guard lock(mailbox_->mutex);
    mailbox_->bell = {};
    mailbox_->posted.clear();
}

void Poller::control(int operation, int descriptor, void* watcher) const {
    epoll_event event{EPOLLET | EPOLLIN | (watcher != nullptr ? uint32_t{EPOLLOUT} : 0), {watcher}};
    if (::epoll_ctl(epoll_.descriptor(), operation, descriptor, &event) != 0) {
        throw std::system_error(errno, std::generic_category(), "can't watch a descriptor");
    }
}

bool Poller::poll() {
    constexpr int mostAtOnce = 128;
    epoll_event events[mostAtOnce];
    const int count = ::epoll_wait(epoll_.descriptor(), events, mostAtOnce, 0);
    if (count < 0 && errno != EINTR) {
        throw std::system_error(errno, std::generic_category(), "can't wait for the network");
    }
    for (int index = 0; index < count; ++index) {
        if (auto* readiness = static_cast<Readiness*>(events[index].data.ptr)) {
            readiness->report(events[index].events);
        } else {
            runPosted();
        }
    }
    return count > 0;
}

// epoll_wait's own timeout is in whole milliseconds, too coarse for a rate limit.
void Poller::sleep(double seconds) const {
    double whole = 0;
    const double fraction = std::modf(seconds, &whole);
    const timespec timeout{static_cast<time_t>(whole), static_cast<long>(fraction * 999'999'999)};
    pollfd watched{epoll_.descriptor(), POLLIN, 0};
    ::ppoll(&watched, 1, &timeout, nullptr);
}

void Poller::runPosted() {
    std::vector<std::function<void()>> posted;
    {
        const std::lock_guard lock(mailbox_->mutex);
        eventfd_t rings = 0;
        ::eventfd_read(mailbox_->bell.descriptor(), &rings);
        posted.swap(mailbox_->posted);
    }
    for (const std::function<void()>& function : posted) {
        function();
    }
}

Loop::Poster Poller::poster() const {
    return [mailbox = mailbox_](std::function<void()> function) {
        const std::lock_guard lock(mailbox->mutex);
        if (mailbox->bell.isOpen()) {
            mailbox->posted.push_back(std::move(function));
            ::eventfd_write(mailbox->bell.descriptor(), 1);
        }
    };
}

Readiness::Readiness(Loop& loop, int descriptor) : poller_(loop.poller()), descriptor_(descriptor) {
    poller_.control(EPOLL_CTL_ADD, descriptor, this);
}

// Closing wouldn't end the watch while a child that the host has forked still holds the descriptor.
Readiness::~Readiness() {
    ::epoll_ctl(poller_.epoll_.descriptor(), EPOLL_CTL_DEL, descriptor_, nullptr);
}

void Readiness::notify(Fiber& fiber, Direction direction) {
    fiber_ = &fiber;
    awaited_ |= direction;
    if ((mayBeReady_ & direction) != 0) {
        mayBeReady_ = 0;
        poller_.control(EPOLL_CTL_MOD, descriptor_, this);  // has the kernel report it again, if it still is
    }
}

void Readiness::report(uint32_t events) {
    const auto directionIf = [&](uint32_t event, Direction direction) {
        return (events & (event | EPOLLERR | EPOLLHUP)) != 0 ? unsigned{direction} : 0;
    };
    const unsigned ready = directionIf(EPOLLIN, read) | directionIf(EPOLLOUT, write);
    mayBeReady_ |= ready;
    if ((awaited_ & ready) != 0) {
        awaited_ &= ~ready;
        fiber_->wake();
    }
}

}  // namespace epc::io
