#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/json.hpp"

namespace epc::rows {

/// In the order of the vendor's numbers.
enum class ColumnType { integer, string, boolean, base64, dateTime, real, table, json, decimal };

struct SchemaColumn {
    std::string name;
    ColumnType type = ColumnType::string;
    /// If the schema doesn't say, the cell may be null but not missing.
    std::optional<bool> allowNull;
    /// A table's own columns.
    std::vector<SchemaColumn> columns;
};

/// Reads a schema in either of the vendor's notations. Throws ErrorAt.
std::vector<SchemaColumn> readColumns(const json::Value& schema, const std::string& path);

}  // namespace epc::rows
