#pragma once

#include <list>

#include "io/loop.hpp"

namespace epc::io {

/// Sleeps for `seconds`, or until `stop` is found set on waking. Returns whether it slept that long.
Task<bool> sleep(Fiber& fiber, double seconds, const bool& stop);

/// Lets the other fibers, the network and the host have a turn.
Task<> yield(Fiber& fiber);

/// Fibers that wait for the same thing, oldest first.
class WaitList {
public:
    /// A fiber's place in the list, for as long as this lives.
    class Place {
    public:
        Place(WaitList& list, Fiber& fiber);
        Place(const Place&) = delete;
        ~Place() { list_.fibers_.erase(entry_); }

        bool isFirst() const { return entry_ == list_.fibers_.begin(); }

    private:
        WaitList& list_;
        std::list<Fiber*>::iterator entry_;
    };

    /// Parks once.
    Task<> wait(Fiber& fiber);
    void wakeFirst();
    void wakeAll();
    bool empty() const { return fibers_.empty(); }

private:
    std::list<Fiber*> fibers_;
};

}  // namespace epc::io
