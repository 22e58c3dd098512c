#include "input/csv_parser.hpp"

#include <new>

#include "input/text_source.hpp"
#include "support/text.hpp"

namespace epc::sim {
namespace {

// Unless it is strict, libcsv lets a stray quote swallow the rows that follow.
constexpr unsigned char strict = CSV_STRICT | CSV_REPALL_NL;
constexpr size_t growthStep = 64 << 10;

}  // namespace

CsvParser::CsvParser(char delimiter) : delimiter_(delimiter) {
    csv_init(&parser_, strict);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    csv_set_space_func(&parser_, [](unsigned char) { return 0; });  // no trimming
    csv_set_blk_size(&parser_, growthStep);
}

CsvParser::~CsvParser() {
    csv_free(&parser_);
}

void CsvParser::beginRecord() {
    dropCell();
    state_ = State::open;
    cells_.clear();
    ends_.clear();
}

void CsvParser::addLine(std::string_view line) {
    for (size_t at = parse(line); at < line.size(); at += parse(line.substr(at))) {
        at = passOddQuoting(line, at);
        if (state_ == State::misquoted) {
            return;
        }
    }
    if (line.empty() || !isLineBreak(line.back())) {
        parse("\n");
    }
}

std::string_view CsvParser::cell(size_t index) const {
    const size_t start = index == 0 ? 0 : ends_[index - 1];
    return std::string_view(cells_).substr(start, ends_[index] - start);
}

size_t CsvParser::usedSize() const {
    size_t used = size();
    while (used > 0 && trim(cell(used - 1)).empty()) {
        --used;
    }
    return used;
}

size_t CsvParser::parse(std::string_view text) {
    const auto onCell = [](void* cell, size_t size, void* self) {
        auto& parser = *static_cast<CsvParser*>(self);
        parser.cells_.append(static_cast<const char*>(cell), size);
        parser.ends_.push_back(parser.cells_.size());
    };
    const auto onRecord = [](int, void* self) { static_cast<CsvParser*>(self)->state_ = State::whole; };
    const size_t parsed = csv_parse(&parser_, text.data(), text.size(), onCell, onRecord, this);
    if (csv_error(&parser_) == CSV_ENOMEM) {
        throw std::bad_alloc();
    }
    return parsed;
}

/// Where libcsv has stopped, lets pass spaces around a quoted cell, and a quote inside an unquoted one.
/// Returns where to go on.
size_t CsvParser::passOddQuoting(std::string_view line, size_t at) {
    if (parser_.quoted != 0) {
        const size_t next = std::min(line.find_first_not_of(' ', at), line.size());
        if (next < line.size() && line[next] != delimiter_ && !isLineBreak(line[next])) {
            state_ = State::misquoted;
        }
        return next;
    }
    const size_t before = line.find_last_not_of(' ', at - 1);
    if (before == std::string_view::npos || line[before] == delimiter_) {
        dropCell();
        return at;
    }
    csv_set_opts(&parser_, CSV_REPALL_NL);
    parse("\"");
    csv_set_opts(&parser_, strict);
    return at + 1;
}

void CsvParser::dropCell() {
    csv_fini(&parser_, nullptr, nullptr, nullptr);
}

}  // namespace epc::sim
