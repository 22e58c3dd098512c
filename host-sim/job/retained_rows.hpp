#pragma once

#include <deque>

#include "agent/environment.hpp"
#include "job/row_source.hpp"
#include "support/digest.hpp"
#include "support/spool.hpp"

namespace epc::sim {

/// Copies of the rows that the plugin hasn't settled, for their rejects and for the state's hash of the input.
class RetainedRows {
public:
    struct Row {
        uint64_t label;
        std::string_view text;
    };

    explicit RetainedRows(bool hashes) : hashes_(hashes) {}

    /// For rows that an earlier run has settled. They come before all others.
    void skip(std::string_view lines, uint64_t count);
    void add(Chunk chunk);
    /// Rows must be asked for in order. The text lives until the next call.
    Row at(uint64_t position);
    void release(uint64_t settledRow);
    /// Of all rows up to this one, which must not be before the settled one.
    std::string hashThrough(uint64_t position);

private:
    struct Block {
        uint64_t first;
        uint64_t count;
        uint64_t label;
        /// Empty if they are in the spool.
        std::string lines;
        uint64_t offset;
        size_t size;
        std::optional<Sha256> hashBefore;
    };

    std::string_view linesOf(const Block& block, std::string& scratch) const;

    bool hashes_;
    std::deque<Block> blocks_;
    uint64_t next_ = 1;
    size_t inMemory_ = 0;
    size_t spooledBlocks_ = 0;
    Spool spool_{tempDirectory()};
    Sha256 hashOfAll_;

    uint64_t cursor_ = 0;
    std::string_view unread_;
    std::string scratch_;
};

}  // namespace epc::sim
