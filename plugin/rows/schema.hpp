#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/json.hpp"

namespace epc::rows {

/// How the input spells its values.
struct TextFormat {
    /// Every cell is text, as in CSV.
    bool textCells = false;
    /// The decimal mark: ".", ",", "either", or "" for either, with a lone point taken as the mark.
    std::string decimal;
    /// In strptime's notation.
    std::string dateFormat;
};

/// An input schema, which checks rows and converts their cells to the columns' types.
class Schema {
public:
    /// Throws ErrorAt, under `path` for the schema, and at "Decimal" or "DateFormat" for the format.
    Schema(const json::Value& schema, const std::string& path, TextFormat format, size_t maxDepth);
    Schema(Schema&& other) noexcept;
    Schema& operator=(Schema&& other) noexcept;
    ~Schema();

    /// Returns the row as one line of JSON, valid until the next call. Throws Error with column, value and cause.
    std::string_view apply(std::string_view rowText);

    std::vector<std::string> columnNames() const;

private:
    class Converter;
    std::unique_ptr<Converter> converter_;
};

}  // namespace epc::rows
