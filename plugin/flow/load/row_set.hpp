#pragma once

#include <algorithm>
#include <map>

#include "flow/events/outbox.hpp"

namespace epc::flow {

/// A set of row numbers, kept as runs.
class RowSet {
public:
    void add(RowSpan rows) {
        if (rows.count == 0) {
            return;
        }
        auto run = runs_.upper_bound(rows.first);
        if (run != runs_.begin() && std::prev(run)->second >= rows.first) {
            --run;
        } else {
            run = runs_.emplace_hint(run, rows.first, rows.end());
        }
        run->second = std::max(run->second, rows.end());
        for (auto next = std::next(run); next != runs_.end() && next->first <= run->second; next = runs_.erase(next)) {
            run->second = std::max(run->second, next->second);
        }
    }

    void remove(RowSpan rows) {
        for (auto run = runs_.lower_bound(rows.end()); rows.count > 0 && run != runs_.begin();) {
            const auto [first, end] = *--run;
            if (end <= rows.first) {
                break;
            }
            if (end > rows.end()) {
                runs_.emplace(rows.end(), end);
            }
            if (first < rows.first) {
                run->second = rows.first;
            } else {
                run = runs_.erase(run);
            }
        }
    }

    bool contains(uint64_t row) const {
        const auto after = runs_.upper_bound(row);
        return after != runs_.begin() && std::prev(after)->second > row;
    }

    bool empty() const { return runs_.empty(); }
    /// One past the last row; 1 if there is none.
    uint64_t end() const { return empty() ? 1 : runs_.rbegin()->second; }
    uint64_t firstMissing() const { return contains(1) ? runs_.begin()->second : 1; }
    /// From each run's first row to one past its last.
    const std::map<uint64_t, uint64_t>& runs() const { return runs_; }

private:
    std::map<uint64_t, uint64_t> runs_;
};

}  // namespace epc::flow
