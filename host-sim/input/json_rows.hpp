#pragma once

#include <memory>

#include "input/text_source.hpp"

namespace epc::sim {

/// Reads JSON Lines, objects one after another, an array of rows, or a table: `{"Schema", "Rows"}`.
std::unique_ptr<RowReader> openJsonRows(std::unique_ptr<TextSource> source);

}  // namespace epc::sim
