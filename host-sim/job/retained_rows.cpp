#include "job/retained_rows.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace epc::sim {

void RetainedRows::skip(std::string_view lines, uint64_t count) {
    hashOfAll_.add(lines);
    next_ += count;
}

void RetainedRows::add(Chunk chunk) {
    constexpr size_t mostInMemory = 8 << 20;
    Block& block = blocks_.emplace_back(
        Block{next_, chunk.count, chunk.label > 0 ? chunk.label : next_, {}, spool_.size(), chunk.lines.size()});
    next_ += chunk.count;
    if (hashes_) {
        block.hashBefore.emplace(hashOfAll_);
        hashOfAll_.add(chunk.lines);
    }
    if (inMemory_ + block.size <= mostInMemory) {
        inMemory_ += block.size;
        block.lines = std::move(chunk.lines);
    } else {
        ++spooledBlocks_;
        spool_.append(chunk.lines);
    }
}

std::string_view RetainedRows::linesOf(const Block& block, std::string& scratch) const {
    if (!block.lines.empty()) {
        return block.lines;
    }
    // A view of the spool's own memory wouldn't outlive the next add().
    const std::string_view lines = spool_.read(block.offset, block.size, scratch);
    return lines.data() == scratch.data() ? scratch : scratch = lines;
}

RetainedRows::Row RetainedRows::at(uint64_t position) {
    const auto after =
        std::partition_point(blocks_.begin(), blocks_.end(), [&](const Block& each) { return each.first <= position; });
    if (after == blocks_.begin() || position >= next_) {
        throw Error(concat("the plugin names row ", position, ", which it doesn't hold"));
    }
    const Block& block = *std::prev(after);
    if (cursor_ <= block.first || cursor_ > position) {
        cursor_ = block.first;
        unread_ = linesOf(block, scratch_);
    }
    std::string_view text;
    for (; cursor_ <= position; ++cursor_) {
        text = takeLine(unread_);
    }
    return {block.label + position - block.first, text};
}

void RetainedRows::release(uint64_t settledRow) {
    for (; !blocks_.empty() && blocks_.front().first + blocks_.front().count <= settledRow + 1; blocks_.pop_front()) {
        const Block& block = blocks_.front();
        inMemory_ -= block.lines.size();
        if (block.lines.empty() && --spooledBlocks_ == 0) {
            spool_.clear();
        }
    }
}

std::string RetainedRows::hashThrough(uint64_t position) {
    const auto block = std::partition_point(blocks_.begin(), blocks_.end(),
                                            [&](const Block& each) { return each.first + each.count <= position + 1; });
    if (block == blocks_.end()) {
        return Sha256(hashOfAll_).finishAsHex();
    }
    std::string scratch;
    const uint64_t rows = std::max(position + 1, block->first) - block->first;
    return Sha256(*block->hashBefore).add(firstLines(linesOf(*block, scratch), rows)).finishAsHex();
}

}  // namespace epc::sim
