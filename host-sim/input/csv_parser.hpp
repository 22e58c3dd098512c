#pragma once

#include <csv.h>

#include <string>
#include <string_view>
#include <vector>

namespace epc::sim {

/// Splits one record into cells, a line at a time.
class CsvParser {
public:
    enum class State {
        open,  ///< inside a quoted cell, or not begun
        whole,
        misquoted  ///< text follows a cell's closing quote
    };

    explicit CsvParser(char delimiter);
    CsvParser(const CsvParser&) = delete;
    CsvParser& operator=(const CsvParser&) = delete;
    ~CsvParser();

    void beginRecord();
    /// Adds a line to an open record. The line ends with one CR or LF, unless it is the file's last.
    void addLine(std::string_view line);

    State state() const { return state_; }
    size_t size() const { return ends_.size(); }
    std::string_view cell(size_t index) const;
    /// The number of cells up to the last that holds more than white space.
    size_t usedSize() const;

private:
    size_t parse(std::string_view text);
    size_t passOddQuoting(std::string_view line, size_t at);
    void dropCell();

    csv_parser parser_{};
    char delimiter_;
    State state_ = State::open;
    std::string cells_;
    std::vector<size_t> ends_;
};

}  // namespace epc::sim
