#include "input/csv_rows.hpp"

#include <set>

#include "input/batching_reader.hpp"
#include "input/csv_layout.hpp"
#include "input/csv_parser.hpp"
#include "support/json_writer.hpp"

namespace epc::sim {
namespace {

class CsvReader final : public BatchingReader {
public:
    CsvReader(std::unique_ptr<TextSource> source, CsvLayout layout)
        : BatchingReader(std::move(source)), layout_(std::move(layout)), parser_(layout_.delimiter) {
        textCells = true;
        decimal = layout_.delimiter == ';' ? "either" : "";
        const std::set<std::string> given(layout_.names.begin(), layout_.names.end());
        for (std::string name : layout_.names) {
            if (name.empty()) {
                for (name = concat("Column", openings_.size() + 1); given.contains(name);) {
                    name += '_';
                }
            }
            openings_.push_back(json::quote(name) + ":\"");
        }
    }

private:
    bool findRow(Row& row) override {
        while (!layout_.names.empty() && source().has(0)) {
            if (isLineBreak(source().text().front())) {
                source().take(1);
                continue;
            }
            row.length = parseRecord();
            if (parser_.state() == CsvParser::State::misquoted) {
                row.problem = "text follows a cell's closing quote; inside a quoted cell, write a quote twice";
            } else if (parser_.usedSize() == 0) {
                source().take(row.length);
                continue;
            } else if (!hasRightSize()) {
                row.problem = concat("the row has ", parser_.size(), parser_.size() == 1 ? " cell" : " cells",
                                     ", but the header names ", layout_.names.size(),
                                     "; check its quotes, or name the separator with --delimiter");
            } else {
                row.json = writeObject();
            }
            return true;
        }
        return false;
    }

    /// Returns its length, without the line break.
    size_t parseRecord() {
        parser_.beginRecord();
        for (size_t start = 0; source().has(start);) {
            const size_t end = source().lineEnd(start);
            parser_.addLine(source().text().substr(start, end + 1 - start));
            if (parser_.state() == CsvParser::State::misquoted && start > 0) {
                break;  // there is no telling where the next row starts
            }
            if (parser_.state() != CsvParser::State::open) {
                return end;
            }
            start = end + 1;
        }
        source().fail("a quote that opens a cell in this row isn't closed");
    }

    /// Empty cells at the end pass only as the file's habit: in a single row, they betray cells that have shifted.
    bool hasRightSize() const {
        const size_t size = parser_.size();
        const size_t named = layout_.names.size();
        return parser_.usedSize() <= named && size >= named &&
               (size <= layout_.headerSize || size == layout_.firstRowSize);
    }

    std::string_view writeObject() {
        object_ = '{';
        for (size_t i = 0; i < openings_.size(); ++i) {
            const std::string_view cell = parser_.cell(i);
            if (!layout_.names[i].empty() || !trim(cell).empty()) {
                object_ += openings_[i];
                json::appendEscaped(object_, cell);
                object_ += "\",";
            }
        }
        object_.back() = '}';
        return object_;
    }

    CsvLayout layout_;
    CsvParser parser_;
    /// For each column, `"Name":"`.
    std::vector<std::string> openings_;
    std::string object_;
};

}  // namespace

std::unique_ptr<RowReader> openCsvRows(std::unique_ptr<TextSource> source, std::optional<char> delimiter) {
    CsvLayout layout = findLayout(*source, delimiter);
    return std::make_unique<CsvReader>(std::move(source), std::move(layout));
}

}  // namespace epc::sim
