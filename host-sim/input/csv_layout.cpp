#include "input/csv_layout.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "input/batching_reader.hpp"
#include "input/csv_sample.hpp"
#include "support/text.hpp"

namespace epc::sim {
namespace {

constexpr size_t maxTitles = 12;

/// A number, date, time or e-mail address: what data looks like, and a column's name doesn't.
bool isValue(std::string_view cell) {
    const bool hasDigit = std::any_of(cell.begin(), cell.end(), isDigit);
    return (hasDigit && cell.find_first_not_of("0123456789+-.,:/ TZ") == std::string_view::npos &&
            !isLetter(cell[0])) ||
           (cell.find('@', 1) != std::string_view::npos && cell.find(' ') == std::string_view::npos);
}

bool isYear(std::string_view cell) {
    const int number = toNumber<int>(cell).value_or(0);
    return number >= 1900 && number < 2100;
}

bool hasValue(const Split& split) {
    return std::any_of(split.cells.begin(), split.cells.end(), isValue);
}

/// A run of years names columns too.
bool hasOnlyNames(const Split& split) {
    const auto values = std::count_if(split.cells.begin(), split.cells.end(), isValue);
    return values == 0 || (values > 1 && values == std::count_if(split.cells.begin(), split.cells.end(), isYear));
}

bool isNamedTsv(const TextSource& source) {
    return source.hasExtension({".tsv", ".tab"});
}

bool fits(const Split& header, const Split& row) {
    return row.used <= header.cells.size() && header.used <= row.cells.size();
}

/// The delimiter that Excel's "sep=;" line names. Takes that line.
std::optional<char> takeSeparatorLine(TextSource& source) {
    const size_t end = source.lineEnd(0);
    std::string_view line = source.text().substr(0, end);
    line.remove_prefix(line.starts_with('"') ? 1 : 0);
    constexpr std::string_view prefix = "sep=";
    if (line.size() <= prefix.size() || !equalsIgnoringCase(line.substr(0, prefix.size()), prefix) ||
        line.find_first_not_of("\",;\t| ", prefix.size() + 1) != std::string_view::npos) {
        return std::nullopt;
    }
    source.take(end);
    return line[prefix.size()];
}

/// The first record is the header, unless those at the top can't be a table and a later one plainly starts one.
class HeaderFinder {
public:
    HeaderFinder(TextSource& source, std::string delimiters)
        : source_(source), sample_(source, std::move(delimiters)) {}

    CsvLayout find() {
        if (!sample_.has(0)) {
            return {};
        }
        const size_t index = findHeader();
        const std::string delimiters = bestDelimiters(index);
        const Split& header = split(index);
        if (header.cells.empty()) {
            fail(index, "a quote in the header isn't closed, or text follows its closing quote");
        }
        if (delimiters.size() > 1 && header.cells.size() > 1) {
            fail(index, concat("the cells could be separated by ", describe(delimiters[0]), " or by ",
                               describe(delimiters[1]), "; say which with --delimiter"));
        }
        if (hasSecondHeaderRow(index) && !knowsDelimiter()) {
            failBetween(index, index + 1);
        }
        CsvLayout layout{delimiters.front(), header.cells, header.cells.size(), below(index).cells.size()};
        layout.names.resize(header.used);
        checkNames(index);
        goToEndOf(sample_[index].lastLine);
        return layout;
    }

private:
    void goToEndOf(uint64_t line) {
        source_.rewind();
        while (source_.line() < line || source_.lineEnd(0) == 0) {
            source_.take(source_.lineEnd(0) + 1);
        }
        source_.take(source_.lineEnd(0));
    }

    static std::string describe(char delimiter) { return delimiter == '\t' ? "tabs" : concat('\'', delimiter, '\''); }

    [[noreturn]] void fail(size_t index, const std::string& cause) { source_.failAt(sample_[index].line, cause); }

    [[noreturn]] void failBetween(size_t first, size_t second) {
        fail(first, concat("either this line or line ", sample_[second].line,
                           " could be the header; remove any title, or name the separator with --delimiter"));
    }

    /// Several if nothing tells them apart.
    std::string bestDelimiters(size_t index) {
        const auto rank = [&](char delimiter) {
            const Split& split = sample_[index].splits.at(delimiter);
            const bool splits = split.cells.size() > 1;
            return std::tuple(splits && delimiter == '\t' && isNamedTsv(source_),
                              splits && sample_.has(index + 1) && fits(split, sample_[index + 1].splits.at(delimiter)),
                              splits && !(delimiter == ',' && sample_[index].isProse), split.cells.size());
        };
        std::string best;
        for (const char delimiter : sample_.delimiters()) {
            if (best.empty() || rank(delimiter) > rank(best.front())) {
                best = delimiter;
            } else if (rank(delimiter) == rank(best.front())) {
                best += delimiter;
            }
        }
        return best;
    }

    bool knowsDelimiter() const { return sample_.delimiters().size() == 1; }
    char delimiter(size_t index) { return bestDelimiters(index).front(); }
    const Split& split(size_t index) { return sample_[index].splits.at(delimiter(index)); }
    bool isProse(size_t index) { return sample_[index].isProse && delimiter(index) == ','; }

    /// The next record, split as this one is; no cells if there is none.
    const Split& below(size_t index) {
        static const Split none;
        return sample_.has(index + 1) ? sample_[index + 1].splits.at(delimiter(index)) : none;
    }

    bool isComment(size_t index) {
        const Split& record = split(index);
        return record.filled > 0 && record.cells[0].starts_with("# ");
    }

    /// Names over values.
    bool plainlyStartsTable(size_t index) {
        return hasOnlyNames(split(index)) && hasValue(below(index)) && fits(split(index), below(index));
    }

    /// There must be a next record.
    bool couldBeTitle(size_t index) {
        const Split& record = split(index);
        if (record.cells.empty()) {
            return plainlyStartsTable(index + 1);
        }
        if (record.filled <= 1) {
            const std::string_view cell = record.used > 0 ? record.cells[record.used - 1] : std::string_view();
            return isYear(cell) || !toNumber<double>(cell);
        }
        const bool isLabelled = record.cells[0].ends_with(':') && !record.cells[1].ends_with(':');
        if (isLabelled || (isComment(index) && isComment(index + 1))) {
            return true;
        }
        const bool isSetApart = sample_[index + 1].afterBlank;
        const bool isSentence = isComment(index) || (isProse(index) && !isProse(index + 1));
        if (fits(record, below(index))) {
            return (isSentence || (isSetApart && !hasOnlyNames(record))) && plainlyStartsTable(index + 1);
        }
        return isSentence || !hasOnlyNames(record) ||
               ((isSetApart || below(index).cells.size() == 1) && plainlyStartsTable(index + 1));
    }

    size_t findHeader() {
        size_t index = 0;
        while (index < maxTitles && sample_.has(index + 1) && couldBeTitle(index)) {
            ++index;
        }
        const Split& header = split(index);
        const bool hasRow = sample_.has(index + 1);
        const bool beliesName = isNamedTsv(source_) && delimiter(index) != '\t' && !knowsDelimiter();
        if (index == 0 || beliesName || header.filled < 2 || !hasOnlyNames(header) ||
            (hasRow && !fits(header, below(index)))) {
            return findHeaderOfOneColumn();
        }
        for (size_t title = 0; title < index; ++title) {
            const Split& asTable = sample_[title].splits.at(delimiter(index));
            if (asTable.filled > 1 && asTable.used == header.used && !sample_[index].afterBlank && !isComment(title)) {
                failBetween(title, index);
            }
        }
        if (couldBeOneColumn(index)) {
            failBetween(0, index);
        }
        return index;
    }

    /// Whether the supposed titles and header are as likely one column whose cells hold the delimiter.
    bool couldBeOneColumn(size_t index) {
        const bool isPadded = sample_[0].splits.at(delimiter(index)).cells.size() > 1;
        if (knowsDelimiter() || sample_[index].afterBlank || isPadded || isComment(0) || hasValue(below(index))) {
            return false;
        }
        return !sample_.has(index + 1) || isProse(index) || (index > 1 && !hasSeveralWords(0));
    }

    bool hasSeveralWords(size_t index) {
        return split(index).filled > 0 && split(index).cells[0].find(' ') != std::string::npos;
    }

    /// Above a single column, a title has no shape of its own: only "# " or a blank line marks it.
    size_t findHeaderOfOneColumn() {
        size_t index = 0;
        while (index < maxTitles && isComment(index) && sample_.has(index + 1)) {
            ++index;
        }
        if (split(index).filled == 1 && !hasValue(split(index)) && index > 1) {
            return index;
        }
        if (split(0).filled != 1 || !sample_.has(2) || (!hasSeveralWords(0) && !sample_[1].afterBlank) ||
            sample_[2].afterBlank || split(1).filled != 1 || hasValue(split(1))) {
            return 0;
        }
        const bool isMarked = sample_[1].afterBlank || isComment(0);
        if (isMarked && hasSeveralWords(0) && plainlyStartsTable(1)) {
            return 1;
        }
        if ((isMarked || plainlyStartsTable(1)) && !knowsDelimiter()) {
            failBetween(0, 1);
        }
        return 0;
    }

    /// As under merged cells that name groups of columns.
    bool hasSecondHeaderRow(size_t index) {
        const Split& header = split(index);
        return header.filled < below(index).filled && header.cells.size() == below(index).filled &&
               plainlyStartsTable(index + 1);
    }

    void checkNames(size_t index) {
        const Split& header = split(index);
        std::set<std::string_view> seen;
        bool hasName = hasOnlyNames(header);
        for (const std::string& name : header.cells) {
            if (!isUtf8(name) || name.find('\0') != std::string::npos) {
                fail(index, std::string(notUtf8));
            }
            if (!name.empty() && !seen.insert(name).second) {
                fail(index, concat("the header has the column \"", excerpt(name), "\" twice"));
            }
            hasName = hasName || (!name.empty() && (!isValue(name) || isYear(name)));
        }
        if (!hasName) {
            fail(index, "this is data, but the first row must be a header with the columns' names");
        }
    }

    TextSource& source_;
    CsvSample sample_;
};

}  // namespace

CsvLayout findLayout(TextSource& source, std::optional<char> delimiter) {
    const std::optional<char> declared = takeSeparatorLine(source);
    delimiter = delimiter ? delimiter : declared;
    if (delimiter && (*delimiter == '"' || isLineBreak(*delimiter) || !isAscii(*delimiter))) {
        source.fail("the separator (--delimiter) must be an ASCII character other than a quote or line break");
    }
    // The first of them is also that of a file with one column.
    const std::string usual = isNamedTsv(source) ? "\t,;|" : ",;\t|";
    return HeaderFinder(source, delimiter ? std::string(1, *delimiter) : usual).find();
}

}  // namespace epc::sim
