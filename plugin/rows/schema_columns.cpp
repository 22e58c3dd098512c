#include "rows/schema_columns.hpp"

#include <algorithm>
#include <initializer_list>
#include <set>

#include "support/settings.hpp"

namespace epc::rows {
namespace {

/// A value in the schema, with its path.
struct Place {
    const json::Value& value;
    std::string path;

    std::string pathOf(std::string_view key) const { return concat(path, path.empty() ? "" : ".", key); }

    /// The member with one of these names, in any letter case. Null counts as absent.
    std::optional<Place> find(std::initializer_list<std::string_view> names) const {
        settings::expect(json::Type::object, value, path);
        std::optional<Place> found;
        for (const json::Value& member : value) {
            const auto isKey = [&](std::string_view name) { return equalsIgnoringCase(member.key, name); };
            if (!member.isNull() && std::any_of(names.begin(), names.end(), isKey)) {
                if (found) {
                    throw ErrorAt(pathOf(member.key), concat("is given twice, also as \"", found->value.key, '"'));
                }
                found.emplace(Place{member, pathOf(member.key)});
            }
        }
        return found;
    }

    Place require(std::initializer_list<std::string_view> names) const;
    void refuseMisspelt(std::string_view known) const;
};

/// Whether the two differ in just one stretch of at most two letters.
bool isSlip(std::string_view key, std::string_view known) {
    while (!key.empty() && !known.empty() && toLower(key.front()) == toLower(known.front())) {
        key.remove_prefix(1);
        known.remove_prefix(1);
    }
    while (!key.empty() && !known.empty() && toLower(key.back()) == toLower(known.back())) {
        key.remove_suffix(1);
        known.remove_suffix(1);
    }
    const size_t difference = std::max(key.size(), known.size());
    return difference > 0 && difference <= 2;
}

/// Other keys are the vendor's business, but one that was meant as `known` must not pass for such.
void Place::refuseMisspelt(std::string_view known) const {
    for (const json::Value& member : value) {
        const std::string key = toLower(member.key);
        const bool isAboutNull = known == "AllowNull" && key != "allownull" && member.isBoolean() &&
                                 (key.find("nul") != std::string::npos || key == "required" || key == "optional");
        if (!member.isNull() && (isAboutNull || isSlip(key, known))) {
            throw ErrorAt(pathOf(excerpt(member.key)), "unknown key" + suggestion(member.key, {known}));
        }
    }
}

Place Place::require(std::initializer_list<std::string_view> names) const {
    if (auto found = find(names)) {
        return *found;
    }
    for (const std::string_view name : names) {
        refuseMisspelt(name);
    }
    throw ErrorAt(pathOf(*names.begin()), "is missing");
}

ColumnType readType(const Place& place) {
    static constexpr std::pair<std::string_view, ColumnType> aliases[] = {
        {"integer", ColumnType::integer}, {"boolean", ColumnType::boolean}, {"complex", ColumnType::table}};
    for (const auto& [name, type] : aliases) {
        if (equalsIgnoringCase(place.value.text(), name)) {
            return type;
        }
    }
    ColumnType type{};
    settings::choice(type, {"int", "string", "bool", "base64", "datetime", "double", "table", "json", "decimal"}, true)
        .read(place.value, place.path);
    return type;
}

/// From the column itself or from its constraints.
void readAllowNull(const Place& holder, std::optional<bool>& allowNull) {
    const std::optional<Place> given = holder.find({"AllowNull"});
    if (!given) {
        return holder.refuseMisspelt("AllowNull");
    }
    settings::expect(json::Type::boolean, given->value, given->path);
    if (allowNull && *allowNull != given->value.isTrue()) {
        throw ErrorAt(given->path, "contradicts the column's own AllowNull");
    }
    allowNull = given->value.isTrue();
}

SchemaColumn readColumn(const Place& place) {
    const Place name = place.require({"Name"});
    settings::expect(json::Type::string, name.value, name.path);
    SchemaColumn column{name.value.text(), readType(place.require({"DataType", "Type"}))};
    readAllowNull(place, column.allowNull);
    if (const auto constraints = place.find({"Constraints"})) {
        readAllowNull(*constraints, column.allowNull);
    } else {
        place.refuseMisspelt("Constraints");
    }
    if (column.type == ColumnType::table) {
        if (const auto nested = place.find({"Schema"})) {
            column.columns = readColumns(nested->value, nested->path);
        } else if (place.find({"Columns"})) {
            column.columns = readColumns(place.value, place.path);
        } else {
            place.refuseMisspelt("Schema");
            place.refuseMisspelt("Columns");
        }
    }
    return column;
}

}  // namespace

std::vector<SchemaColumn> readColumns(const json::Value& schema, const std::string& path) {
    const Place list = Place{schema, path}.require({"Columns"});
    settings::expect(json::Type::array, list.value, list.path);
    std::vector<SchemaColumn> columns;
    std::set<std::string> names;
    for (const json::Value& element : list.value) {
        const Place place{element, concat(list.path, '[', columns.size(), ']')};
        const std::string& name = columns.emplace_back(readColumn(place)).name;
        if (!names.insert(name).second) {
            throw ErrorAt(place.path, concat("the column \"", excerpt(name), "\" is declared twice"));
        }
    }
    return columns;
}

}  // namespace epc::rows
