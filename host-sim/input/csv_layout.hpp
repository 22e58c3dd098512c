#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/text_source.hpp"

namespace epc::sim {

struct CsvLayout {
    char delimiter = ',';
    /// The header's cells, trimmed, up to the last that isn't empty. None if the file is blank.
    std::vector<std::string> names;
    /// How many cells the header and the first row have, counting empty ones at the end.
    size_t headerSize = 0;
    size_t firstRowSize = 0;
};

/// Finds the delimiter and the header, and leaves the source at the header's end. Throws Error rather than guess.
CsvLayout findLayout(TextSource& source, std::optional<char> delimiter);

}  // namespace epc::sim
