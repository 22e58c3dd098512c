#pragma once

#include <deque>
#include <optional>

#include "endpoint_connector.h"
#include "flow/events/output.hpp"
#include "flow/events/record_queue.hpp"

namespace epc::flow {

struct RowSpan {
    uint64_t first = 0;
    uint64_t count = 0;

    uint64_t end() const { return first + count; }
};

/// The events that the host hasn't yet taken. Times are on the loop's waiting clock.
class Outbox {
public:
    explicit Outbox(std::string_view tempDirectory) : rejects_(tempDirectory) {}

    /// Begins a run.
    void restart(uint64_t settledRow);
    /// One bulk call may have any number of these.
    void addReject(std::string_view data, RowSpan rows);
    void add(uint32_t kind, std::string data, RowSpan rows = {}, uint64_t id = 0);
    /// Leaves `output` empty. Neighbouring rows share an event.
    void add(Output& output, RowSpan rows);
    void log(std::string_view level, std::string_view message);
    /// No event added from now on names a row up to this one.
    void settle(uint64_t row) { settledRow_ = row; }

    /// Fills in the next event, if one is due. Output is held back briefly to gather more, unless `flush` is set.
    bool take(epc_event& event, double now, bool flush);
    /// Fills in an event with no data. Only when nothing else is waiting.
    void signal(epc_event& event, uint32_t kind) const;
    bool empty() const { return items_.empty(); }
    /// Seconds until output that is held back is due; infinite if there is none.
    double patience(double now) const;

    /// The host is back, so it has stored any checkpoint that it took.
    void hostReturned(double now);
    bool awaitsSave() const { return unsaved_ > 0; }
    /// How long the latest checkpoint took to store, and when that ended.
    double saveSeconds() const { return saveSeconds_; }
    double savedAt() const { return savedAt_; }

private:
    struct Item {
        uint32_t kind;
        std::string data;
        RowSpan rows;
        uint64_t id = 0;
        uint64_t settledRow = 0;
        std::optional<Output::Piece> piece;
        uint64_t offset = 0;
        /// A REJECT item stands for this many of `rejects_`.
        uint64_t rejects = 0;
    };

    struct Reject {
        RowSpan rows;
        uint64_t settledRow;
    };

    std::deque<Item> items_;
    RecordQueue<Reject> rejects_;
    uint64_t settledRow_ = 0;
    std::string taken_;
    std::string scratch_;
    std::string spare_;
    std::optional<double> heldSince_;
    size_t unsaved_ = 0;
    std::optional<double> checkpointTakenAt_;
    double saveSeconds_ = 0;
    double savedAt_ = 0;
};

}  // namespace epc::flow
