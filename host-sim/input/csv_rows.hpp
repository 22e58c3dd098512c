#pragma once

#include <memory>
#include <optional>

#include "input/text_source.hpp"

namespace epc::sim {

/// Reads each record below the header as an object of strings.
std::unique_ptr<RowReader> openCsvRows(std::unique_ptr<TextSource> source, std::optional<char> delimiter);

}  // namespace epc::sim
