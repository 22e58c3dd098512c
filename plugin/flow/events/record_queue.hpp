#pragma once

#include <cstring>

#include "support/spool.hpp"

namespace epc::flow {

/// A queue of plain structs, each with a text, in flat memory.
template <class Head>
class RecordQueue {
public:
    explicit RecordQueue(std::string_view tempDirectory) : bytes_(tempDirectory) {}

    void push(const Head& head, std::string_view text) {
        const Stored stored{head, text.size()};
        bytes_.append({reinterpret_cast<const char*>(&stored), sizeof stored});
        bytes_.append(text);
        ++size_;
    }

    Head pop(std::string& text) {
        Stored stored;
        std::memcpy(&stored, take(sizeof stored, text).data(), sizeof stored);
        std::string scratch;
        text = take(stored.textSize, scratch);
        if (--size_ == 0) {
            clear();
        }
        return stored.head;
    }

    void clear() {
        bytes_.clear();
        offset_ = size_ = 0;
    }

    uint64_t size() const { return size_; }
    bool empty() const { return size_ == 0; }

private:
    struct Stored {
        Head head;
        size_t textSize;
    };

    std::string_view take(size_t count, std::string& scratch) {
        offset_ += count;
        return bytes_.read(offset_ - count, count, scratch);
    }

    Spool bytes_;
    uint64_t offset_ = 0;
    uint64_t size_ = 0;
};

}  // namespace epc::flow
