// An input file of any supported format, as a stream of JSON Lines.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "support/error.hpp"
#include "support/file.hpp"

namespace epc::sim {

struct InputOptions {
    /// Empty means UTF-8, or UTF-16 if the file starts with that byte order mark.
    std::string encoding;
    std::optional<char> delimiter;
    std::string tempDirectory = "/tmp";
    size_t maxRowBytes = 64 << 20;
};

struct Rows {
    /// Whole rows, one JSON value a line, each ending in a line feed.
    std::string lines;
    uint64_t count = 0;
    /// If not empty, this is one unreadable row: the cause, with its line. `lines` is its text as a JSON string.
    std::string problem;
};

class RowReader {
public:
    virtual ~RowReader() = default;

    /// Replaces `rows` with about 64 kB, or with what a slow pipe has so far. Returns false at the end.
    /// Throws Error for a fault that spoils the rest of the file, once the rows before it have been returned.
    virtual bool read(Rows& rows) = 0;

    /// The JSON of a table's Schema; empty for other formats.
    std::string schema;
    /// Whether every cell is text, as in CSV.
    bool textCells = false;
    /// "either" for a file separated by semicolons, whose numbers may well have a decimal comma.
    std::string decimal;
};

/// Reads as much as it takes to know the format. The file may be a pipe; its name's extension is a hint. Throws Error.
std::unique_ptr<RowReader> openRows(File file, const InputOptions& options);

}  // namespace epc::sim
