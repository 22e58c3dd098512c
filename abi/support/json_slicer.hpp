#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "support/json.hpp"
#include "support/json_nesting.hpp"
#include "support/spool.hpp"

namespace epc::json {

/// Lets JSON of any length be parsed in flat memory. It cuts the text at commas, and wraps each slice in the brackets
/// and names that were open there: `{"a":[1,2]}` gives `{"a":[1]}` and `{"a":[2]}`. The text is valid if, and only if,
/// all of its slices are.
class Slicer {
public:
    /// No cut lies inside more than `deepestCut` brackets. All slices but the last have `leastSize` bytes or more.
    Slicer(const Spool& text, size_t deepestCut, size_t leastSize = 64 << 10)
        : source_(text), deepestCut_(static_cast<int64_t>(deepestCut)), leastSize_(leastSize) {}

    /// Goes to the next slice. A blank text has none.
    bool next();

    PaddedText wrapped() const { return {std::string_view(buffer_).substr(0, buffer_.size() - PaddedText::padding)}; }
    /// The slice alone. Joined with commas, these give the text, trimmed.
    std::string_view text() const;
    /// Whether the next slice has more of this value, which was parsed from wrapped().
    bool goesOn(const Value& value) const { return value.raw.end() > buffer_.data() + end_; }
    /// What text() has of such a value.
    std::string_view partOf(const Value& value) const {
        return {std::max(value.raw.begin(), buffer_.data() + start_), std::min(value.raw.end(), buffer_.data() + end_)};
    }

private:
    bool readMore();
    bool findCut();
    bool canCutAt(size_t comma) const;

    const Spool& source_;
    int64_t deepestCut_;
    size_t leastSize_;

    /// The slice stands here from `start_` to `end_`, and at `offset_` in the text.
    std::string buffer_;
    size_t start_ = 0;
    size_t end_ = 0;
    uint64_t offset_ = 0;
    bool isCut_ = false;
    /// What was read past the cut.
    std::string rest_;

    /// What is open at `end_`: the text `{"a":[`, where each of its levels starts, and `}]`.
    Nesting nesting_;
    std::string openers_;
    std::vector<size_t> levelStarts_;
    std::string closers_;
};

}  // namespace epc::json
