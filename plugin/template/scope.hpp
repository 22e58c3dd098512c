#pragma once

#include <map>
#include <string>

#include "rows/row.hpp"
#include "template/placeholder.hpp"

namespace epc::templates {

/// JSON values by name.
class Values {
public:
    /// A name that isn't set here is looked up in `outer`.
    explicit Values(const Values* outer = nullptr) : outer_(outer) {}

    void set(std::string_view name, std::string_view json);
    void setMembers(const json::Value& object);
    const json::Value* find(std::string_view name) const;
    std::vector<std::string_view> names() const;
    /// The values that are set here, as a JSON object.
    std::string toJson() const;

private:
    const Values* outer_;
    std::map<std::string, json::Document, std::less<>> values_;
};

/// What placeholders stand for. Whatever is null has no values.
struct Scope {
    const rows::Row* row = nullptr;
    /// The first row of a bulk call; otherwise `row` is meant.
    const rows::Row* firstRow = nullptr;
    const Values* parameters = nullptr;
    const Values* variables = nullptr;
    const Values* named = nullptr;

    /// Throws Error, naming the placeholder, if the value is missing and not optional.
    const json::Value& resolve(const Placeholder& placeholder) const {
        const bool isPlainCell = placeholder.source == Placeholder::Source::cell && placeholder.path.empty();
        const json::Value* cell = isPlainCell && row != nullptr ? placeholder.root.asBefore(*row) : nullptr;
        return cell != nullptr ? *cell : search(placeholder);
    }

private:
    const json::Value& search(const Placeholder& placeholder) const;
};

}  // namespace epc::templates
