// Each setting is declared once, bound to the member that holds it. Reading, validation and the JSON Schema all come
// from that declaration, and the member's initial value is the default:
//
//     Settings declare(Batch& batch) {
//         return {{"MaxRows", integer(batch.maxRows, 1), "The most rows in one call."}};
//     }
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "support/json.hpp"
#include "support/json_writer.hpp"

namespace epc::settings {

/// How one JSON value is read into its member, and how it is described.
struct Binding {
    std::function<void(const json::Value& value, const std::string& path)> read;
    std::function<json::Object(bool nullable)> schema;
};

enum Presence { optional, required };

struct Setting {
    std::string_view name;
    Binding binding;
    std::string_view help;
    Presence presence = optional;
};

using Settings = std::vector<Setting>;

/// Reads an object. A member that is null counts as absent. Throws ErrorAt for an unknown key or a wrong value.
void read(const Settings& settings, const json::Value& object, const std::string& path);

/// The JSON Schema of that object.
json::Object schema(const Settings& settings, bool nullable = false);

/// A schema that stands alone, for the object that `declare(T&)` describes.
template <class T>
std::string schemaDocument(std::string_view title) {
    T defaults;
    return schema(declare(defaults))
        .text("$schema", "http://json-schema.org/draft-07/schema#")
        .text("title", title)
        .str();
}

constexpr int64_t anyInteger = (int64_t{1} << 53) - 1;

Binding flag(bool& member);
Binding text(std::string& member);
/// Text, or an array of lines.
Binding lines(std::optional<std::string>& member);
/// Text, or a whole number that is kept as text.
Binding identifier(std::string& member);
Binding integer(int64_t& member, int64_t minimum, int64_t maximum = anyInteger);
Binding integer(std::optional<int64_t>& member, int64_t minimum, int64_t maximum = anyInteger);
Binding number(double& member, double minimum, double maximum);
Binding number(std::optional<double>& member, double minimum, double maximum);
/// A value that is kept as it is, for someone else to read. Without a type, any value will do.
Binding data(json::Document& member, std::optional<json::Type> type = std::nullopt);

/// One of `names`, in any letter case; if `numbered`, also its place in the list, from 1.
Binding choice(std::vector<std::string_view> names, bool numbered, std::optional<size_t> initial,
               std::function<void(size_t)> assign);

/// For an enum whose values stand in the order of `names`.
template <class Enum>
Binding choice(Enum& member, std::vector<std::string_view> names, bool numbered = false) {
    return choice(std::move(names), numbered, static_cast<size_t>(member),
                  [&member](size_t index) { member = static_cast<Enum>(index); });
}
template <class Enum>
Binding choice(std::optional<Enum>& member, std::vector<std::string_view> names, bool numbered = false) {
    return choice(std::move(names), numbered, std::nullopt,
                  [&member](size_t index) { member = static_cast<Enum>(index); });
}

/// For a struct that has a `declare(T&)`.
template <class T>
Binding object(T& member) {
    return {[&member](const json::Value& value, const std::string& path) { read(declare(member), value, path); },
            [&member](bool nullable) { return schema(declare(member), nullable); }};
}
template <class T>
Binding object(std::optional<T>& member) {
    return {
        [&member](const json::Value& value, const std::string& path) { read(declare(member.emplace()), value, path); },
        [](bool nullable) {
            T defaults;
            return schema(declare(defaults), nullable);
        }};
}

/// `{"type": ...}`, the start of most schemas.
json::Object typed(std::vector<std::string_view> types, bool nullable);
void expect(json::Type type, const json::Value& value, const std::string& path);
[[noreturn]] void refuseAsList(const json::Value& value, const std::string& path, const json::Object& elementSchema);

/// An array; `bind` gives the Binding of one element.
template <class T, class Bind>
Binding list(std::vector<T>& member, Bind bind) {
    return {[&member, bind](const json::Value& array, const std::string& path) {
                if (T defaults{}; !array.isArray()) {
                    refuseAsList(array, path, bind(defaults).schema(false));
                }
                for (const json::Value& element : array) {
                    const std::string elementPath = concat(path, '[', member.size(), ']');
                    bind(member.emplace_back()).read(element, elementPath);
                }
            },
            [bind](bool nullable) {
                T defaults{};
                return typed({"array"}, nullable).object("items", bind(defaults).schema(false));
            }};
}
template <class T>
Binding objects(std::vector<T>& member) {
    return list(member, [](T& element) { return object(element); });
}

}  // namespace epc::settings
