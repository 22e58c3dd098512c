#pragma once

#include <deque>
#include <optional>
#include <string>

#include "endpoint_connector.h"

namespace epc::flow {

/// The rows that the host has fed, one at a time.
class Intake {
public:
    struct Line {
        /// The row, or why the host couldn't read it.
        std::string_view text;
        bool unreadable;
        bool isFatal;
        uint64_t position;
        /// Its number in messages.
        uint64_t label;
        /// The idempotency key of a row that is replayed.
        std::string_view key;
    };

    /// Begins a run.
    void restart(uint64_t firstRow);
    void feed(const epc_input& input);
    /// Null if there is none now. It stays valid until pop().
    const Line* peek();
    void pop();

    bool hasEnded() const { return ended_; }
    size_t bytes() const { return bytes_; }
    /// That of the next row.
    uint64_t position() const { return position_; }

private:
    struct Chunk {
        std::string data;
        std::string key;
        bool unreadable;
        bool isFatal;
        uint64_t label;
        size_t offset = 0;
    };

    std::deque<Chunk> chunks_;
    std::optional<Line> next_;
    uint64_t position_ = 1;
    size_t bytes_ = 0;
    bool ended_ = false;
};

}  // namespace epc::flow
