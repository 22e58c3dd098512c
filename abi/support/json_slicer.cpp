#include "support/json_slicer.hpp"

#include "support/json_writer.hpp"
#include "support/text.hpp"

namespace epc::json {
namespace {

constexpr std::string_view blanks = " \t\r\n";

}  // namespace

bool Slicer::next() {
    offset_ += end_ - start_ + (isCut_ ? 1 : 0);
    buffer_.assign(openers_).append(rest_);
    start_ = end_ = openers_.size();
    isCut_ = findCut();
    rest_.assign(buffer_, end_ + (isCut_ ? 1 : 0));
    buffer_.resize(end_);
    if (isCut_) {
        buffer_.append(closers_.rbegin(), closers_.rend());
    }
    buffer_.append(PaddedText::padding, '\0');
    return !text().empty();
}

std::string_view Slicer::text() const {
    const std::string_view slice = std::string_view(buffer_).substr(start_, end_ - start_);
    const std::string_view trimmed = trim(slice);
    return {offset_ == 0 ? trimmed.begin() : slice.begin(), isCut_ ? slice.end() : trimmed.end()};
}

bool Slicer::readMore() {
    const uint64_t position = offset_ + buffer_.size() - start_;
    // A string that grows holds two copies for a moment, and unused room costs nothing.
    if (constexpr size_t longSlice = 1 << 20; buffer_.size() > longSlice) {
        buffer_.reserve(buffer_.size() + source_.size() - position + PaddedText::padding);
    }
    buffer_ += source_.read(position, SpoolFile::blockSize, rest_);
    return end_ < buffer_.size();
}

/// Moves `end_` to the next cut, or else to the end of the text.
bool Slicer::findCut() {
    for (size_t itemStart = start_; end_ < buffer_.size() || readMore(); ++end_) {
        const char c = buffer_[end_];
        const int64_t depth = nesting_.depth;
        nesting_.pass(c);
        if (nesting_.inString) {
            end_ += nesting_.escaped ? 0 : lengthWithoutEscapes(std::string_view(buffer_).substr(end_ + 1));
        } else if (nesting_.depth > depth && depth >= 0 && depth < deepestCut_) {
            levelStarts_.push_back(openers_.size());
            openers_.append(buffer_, itemStart, end_ + 1 - itemStart);
            closers_ += c == '[' ? ']' : '}';
            itemStart = end_ + 1;
        } else if (depth > 0 && depth <= deepestCut_ && (c == ',' || nesting_.depth < depth)) {
            if (c != ',') {
                openers_.resize(levelStarts_.back());
                levelStarts_.pop_back();
                closers_.pop_back();
            } else if (canCutAt(end_)) {
                return true;
            }
            itemStart = end_ + 1;
        }
    }
    return false;
}

bool Slicer::canCutAt(size_t comma) const {
    // Each slice repeats the openers, so it must be the longer part, or long names would cost quadratic time.
    if (comma - start_ < std::max(leastSize_, openers_.size())) {
        return false;
    }
    // A cut would hide the fault in `[,1]` and `[1,]`.
    const char before = buffer_[buffer_.find_last_not_of(blanks, comma - 1)];
    const size_t after = buffer_.find_first_not_of(blanks, comma + 1);
    return before != '[' && before != '{' && after != std::string::npos && buffer_[after] != ']' &&
           buffer_[after] != '}';
}

}  // namespace epc::json
