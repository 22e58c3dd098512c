#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "input/text_source.hpp"

namespace epc::sim {

/// A record as one delimiter splits it, with the cells trimmed. No cells if its quotes don't fit that delimiter.
struct Split {
    std::vector<std::string> cells;
    /// The number of cells that aren't empty, and of cells up to the last such.
    size_t filled = 0;
    size_t used = 0;
};

struct SampleRecord {
    uint64_t line = 0;
    uint64_t lastLine = 0;
    bool afterBlank = false;
    /// It has commas, and a space after each, as in a sentence.
    bool isProse = false;
    std::map<char, Split> splits;
};

/// A file's first records that aren't blank, split by every possible delimiter. Reads only as far as it is asked.
class CsvSample {
public:
    CsvSample(TextSource& source, std::string delimiters) : source_(source), delimiters_(std::move(delimiters)) {}

    const std::string& delimiters() const { return delimiters_; }
    bool has(size_t index);
    /// A record that has() has found.
    const SampleRecord& operator[](size_t index) const { return records_[index]; }

private:
    SampleRecord readRecord();

    TextSource& source_;
    std::string delimiters_;
    std::deque<SampleRecord> records_;
};

}  // namespace epc::sim
