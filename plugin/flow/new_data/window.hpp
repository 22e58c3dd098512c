#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "support/digest.hpp"
#include "support/instant.hpp"

namespace epc::flow {

/// Which records have been delivered: all that are older than the floor, and the remembered ones from there on.
struct Window {
    static constexpr size_t capacity = 1'000'000;

    struct Record {
        Instant time;
        /// 128 bits of the ID's SHA-256.
        std::array<uint64_t, 2> id;

        auto operator<=>(const Record&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
    };

    /// What a run knows about time, for deciding how far the floor may rise.
    struct RunTimes {
        /// The server's clock at the run's first answer, and the seconds which that request took.
        Instant serverStart;
        double firstRequestSeconds = 0;
        double elapsedSeconds = 0;
        /// The window's `newest` and `newestSeenAt` when the run began.
        std::optional<Instant> newest;
        std::optional<Instant> newestSeenAt;
    };

    static Record recordOf(Instant time, std::string_view id, Sha256& hasher);

    bool isNew(const Record& record) const;
    /// How many of the remembered records have the floor's timestamp.
    size_t tiesAtFloor() const;
    void remember(const Record& record, std::string_view id, Instant serverTime);
    /// Forgets what no late record can come before. `cursor` is how far this run has read.
    void raiseFloor(const RunTimes& run, double lookback, Instant cursor);
    /// Forgets the records from `time` on.
    void rewind(Instant time);

    std::optional<Instant> floor;
    std::set<Record> remembered;
    /// The latest timestamp delivered, its records' IDs, and the server's clock when it first came.
    std::optional<Instant> newest;
    std::vector<std::string> newestIds;
    std::optional<Instant> newestSeenAt;
};

}  // namespace epc::flow
