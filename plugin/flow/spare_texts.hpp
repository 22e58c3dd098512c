#pragma once

#include <string>
#include <vector>

namespace epc::flow {

/// Passes the memory of long texts from one call to the next. If it were freed, malloc would give it back to the
/// kernel, and fetching it again costs more than a call that fills it.
class SpareTexts {
public:
    /// Takes the memory of an empty text, if it has much.
    void takeFrom(std::string& text) {
        if (text.capacity() >= leastTaken && bytes_ + text.capacity() <= mostKept) {
            bytes_ += text.capacity();
            texts_.emplace_back().swap(text);
        }
    }

    void giveTo(std::string& text) {
        if (!texts_.empty()) {
            bytes_ -= texts_.back().capacity();
            text.swap(texts_.back());
            texts_.pop_back();
        }
    }

private:
    static constexpr size_t leastTaken = 16 << 10;
    static constexpr size_t mostKept = 8 << 20;

    std::vector<std::string> texts_;
    size_t bytes_ = 0;
};

}  // namespace epc::flow
