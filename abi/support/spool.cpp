#include "support/spool.hpp"

#include <algorithm>

namespace epc {

void Spool::append(std::string_view bytes) {
    if (tail_.size() + bytes.size() > memoryLimit) {
        tail_.reserve(allowance_);  // at once, since a string that grows holds two copies for a moment
    }
    // Whole, aligned blocks are the cheapest for the kernel to cache.
    for (size_t full = file_ ? memoryLimit : allowance_; tail_.size() + bytes.size() > full; full = memoryLimit) {
        if (!file_) {
            file_ = std::make_unique<SpoolFile>(directory_);
        }
        const size_t room = full - tail_.size();
        file_->append(tail_ += bytes.substr(0, room));
        bytes.remove_prefix(room);
        tail_.clear();
    }
    tail_ += bytes;
}

void Spool::clear() {
    file_.reset();
    tail_.clear();
    if (tail_.capacity() > mostKept_) {
        tail_.shrink_to_fit();
    }
}

void Spool::allowInMemory(size_t bytes) {
    allowance_ = std::max(memoryLimit, bytes - bytes % memoryLimit);
    mostKept_ = std::max(usuallyKept, 2 * bytes);  // a string may have room for twice its size
    clear();
}

std::string_view Spool::read(uint64_t offset, size_t limit, std::string& scratch) const {
    if (offset >= spilled()) {
        return std::string_view(tail_).substr(offset - spilled(), limit);
    }
    const size_t fromFile = std::min<uint64_t>(limit, spilled() - offset);
    scratch.resize(fromFile);
    file_->read(offset, scratch.data(), fromFile);
    return scratch.append(tail_, 0, limit - fromFile);
}

}  // namespace epc
