#include "input/csv_sample.hpp"

#include <algorithm>

#include "input/csv_parser.hpp"
#include "support/text.hpp"

namespace epc::sim {
namespace {

bool isProse(std::string_view text) {
    const std::vector<std::string_view> parts = split(text, ',');
    return parts.size() > 1 && std::all_of(parts.begin() + 1, parts.end(), [](auto p) { return p.starts_with(' '); });
}

bool isOpen(const CsvParser& parser) {
    return parser.state() == CsvParser::State::open;
}

bool isWhole(const CsvParser& parser) {
    return parser.state() == CsvParser::State::whole;
}

Split splitOf(const CsvParser& parser) {
    Split split{.used = parser.usedSize()};
    for (size_t i = 0; i < parser.size(); ++i) {
        split.filled += split.cells.emplace_back(trim(parser.cell(i))).empty() ? 0 : 1;
    }
    return split;
}

bool isBlank(const SampleRecord& record) {
    return std::any_of(record.splits.begin(), record.splits.end(),
                       [](const auto& each) { return !each.second.cells.empty() && each.second.filled == 0; });
}

}  // namespace

bool CsvSample::has(size_t index) {
    while (records_.size() <= index && source_.has(0)) {
        if (isLineBreak(source_.text().front())) {
            source_.take(1);
        } else if (SampleRecord record = readRecord(); !isBlank(record)) {
            record.afterBlank = !records_.empty() && record.line > records_.back().lastLine + 1;
            records_.push_back(std::move(record));
        }
    }
    return index < records_.size();
}

SampleRecord CsvSample::readRecord() {
    std::deque<CsvParser> parsers(delimiters_.begin(), delimiters_.end());
    std::vector<size_t> lengths(parsers.size());
    size_t length = 0;
    // The likeliest delimiter says where the record ends: one that split the record above, else the one with most
    // cells.
    using Rank = std::pair<bool, size_t>;
    for (bool goesOn = true; goesOn && source_.has(length);) {
        const size_t end = source_.lineEnd(length);
        Rank bestOpen;
        Rank bestWhole;
        for (size_t i = 0; i < parsers.size(); ++i) {
            CsvParser& parser = parsers[i];
            if (isOpen(parser)) {
                parser.addLine(source_.text().substr(length, end + 1 - length));
                lengths[i] = end + 1;
            }
            const bool splitAbove = !records_.empty() && records_.back().splits.at(delimiters_[i]).filled > 1;
            if (isOpen(parser)) {
                bestOpen = std::max(bestOpen, Rank(splitAbove, parser.size() + 1));
            } else if (isWhole(parser)) {
                bestWhole = std::max(bestWhole, Rank(splitAbove && parser.size() > 1, parser.size()));
            }
        }
        goesOn = bestOpen > bestWhole;
        length = end + 1;
    }
    SampleRecord record{.line = source_.line()};
    record.isProse = isProse(source_.take(length - 1));
    record.lastLine = source_.line();
    // Nor may a wrong delimiter hide a bad quote, by making one cell of it all.
    const bool quotesAreSound = std::all_of(parsers.begin(), parsers.end(), isWhole);
    for (size_t i = 0; i < parsers.size(); ++i) {
        const bool counts = isWhole(parsers[i]) && lengths[i] == length && (quotesAreSound || parsers[i].size() > 1);
        record.splits[delimiters_[i]] = counts ? splitOf(parsers[i]) : Split();
    }
    return record;
}

}  // namespace epc::sim
