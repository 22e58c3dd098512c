#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/json.hpp"

namespace epc::rows {

/// The index of the name that is `wanted` exactly, else by letter case alone. Throws Error if several are.
std::optional<size_t> matchName(const std::vector<std::string>& names, std::string_view wanted);

/// One input row: a JSON object. Parse row after row into the same Row, to reuse its memory.
class Row {
public:
    using Names = std::shared_ptr<const std::vector<std::string>>;

    /// Throws Error, with the cause, unless `text` is a JSON object.
    void parse(std::string_view text, size_t maxDepth = json::defaultMaxDepth);

    const json::Value& value() const { return *document_; }
    const std::vector<const json::Value*>& cells() const { return cells_; }
    /// The same pointer for as long as the rows have the same columns, so a look-up can be remembered.
    const Names& names() const { return names_; }

private:
    json::Document document_;
    std::vector<const json::Value*> cells_;
    Names names_;
};

/// A column's name, which remembers where it was found.
class Column {
public:
    explicit Column(std::string name = {}) : name_(std::move(name)) {}

    const std::string& name() const { return name_; }
    /// Null if the row has no such column. Throws Error if it has several.
    const json::Value* in(const Row& row) const;
    /// The cell, if in() found it in a row with the same columns; else null.
    const json::Value* asBefore(const Row& row) const {
        return searched_ == row.names() && index_ ? row.cells()[*index_] : nullptr;
    }

private:
    std::string name_;
    mutable Row::Names searched_;
    mutable std::optional<size_t> index_;
};

/// The message for a name that isn't among `names`, which it lists.
std::string noSuchColumn(std::string_view wanted, const std::vector<std::string>& names);

/// Parses a row's text as any JSON value. Throws Error with the place in the row.
const json::Value& parseRowText(json::Document& document, std::string_view text, size_t maxDepth);

}  // namespace epc::rows
