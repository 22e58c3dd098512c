#include "flow/new_data/window.hpp"

#include <algorithm>
#include <cstring>

namespace epc::flow {
namespace {

/// Sorts before all records of that time.
Window::Record startOf(Instant time) {
    return {time, {}};
}

auto firstAfter(const std::set<Window::Record>& records, Instant time) {
    return records.lower_bound(startOf(time.plus(1e-9)));
}

}  // namespace

Window::Record Window::recordOf(Instant time, std::string_view id, Sha256& hasher) {
    Record record{time};
    std::memcpy(record.id.data(), hasher.add(id).finish().data(), sizeof record.id);
    return record;
}

bool Window::isNew(const Record& record) const {
    return (!floor || record.time >= *floor) && (record.time > newest || !remembered.contains(record));
}

size_t Window::tiesAtFloor() const {
    return floor ? static_cast<size_t>(std::distance(remembered.begin(), firstAfter(remembered, *floor))) : 0;
}

void Window::remember(const Record& record, std::string_view id, Instant serverTime) {
    remembered.insert(remembered.end(), record);
    if (record.time > newest) {
        newest = record.time;
        newestSeenAt = serverTime;
        newestIds.clear();
    }
    if (record.time == newest) {
        newestIds.emplace_back(id);
    }
}

void Window::raiseFloor(const RunTimes& run, double lookback, Instant cursor) {
    if (!newest) {
        return;
    }
    // A record that was still hidden when this run passed its place is no older than this.
    Instant target = newest->plus(-lookback - run.elapsedSeconds);
    // Once the server's clock has moved on by the lookback, nothing can still appear up to the newest of that time.
    // Timestamps play no part in this test, since they may come from another clock. Date counts whole seconds.
    if (run.newest && run.newestSeenAt &&
        run.serverStart.secondsAfter(*run.newestSeenAt) - run.firstRequestSeconds >= lookback + 1) {
        target = std::max(target, *run.newest);
    }
    // A record that is dated ahead must not hide those that come after it.
    target = std::min({target, run.serverStart.plus(-lookback - run.firstRequestSeconds), cursor});

    const auto pastTarget = firstAfter(remembered, target);
    if (pastTarget != remembered.begin()) {
        floor = std::prev(pastTarget)->time;
        remembered.erase(remembered.begin(), remembered.lower_bound(startOf(*floor)));
    }
}

void Window::rewind(Instant time) {
    remembered.erase(remembered.lower_bound(startOf(time)), remembered.end());
    floor = floor ? std::optional(std::min(*floor, time)) : std::nullopt;
    newest = time;
    newestIds.clear();
    newestSeenAt.reset();
}

}  // namespace epc::flow
