#include "support/settings.hpp"

#include <algorithm>
#include <cmath>

namespace epc::settings {
namespace {

[[noreturn]] void refuse(const json::Value& value, const std::string& path, std::string_view wanted) {
    // Text isn't shown, since it might be a secret that stands in the wrong place.
    const bool shown = value.isNumber() || value.isBoolean();
    throw ErrorAt(path, concat("must be ", wanted, ", not ", shown ? excerpt(value.raw) : describe(value.type)));
}

std::string child(const std::string& path, std::string_view name) {
    return path.empty() ? std::string(name) : concat(path, '.', name);
}

template <class Number>
std::optional<Number> initialOf(const Number& member) {
    return member;
}
template <class Number>
std::optional<Number> initialOf(const std::optional<Number>& member) {
    return member;
}

template <class Number, class Member>
Binding ranged(Member& member, Number minimum, Number maximum) {
    constexpr bool whole = std::is_integral_v<Number>;
    return {[&member, minimum, maximum](const json::Value& value, const std::string& path) {
                const auto number = value.isNumber() ? toNumber<double>(value.raw) : std::nullopt;
                if (!number || *number < static_cast<double>(minimum) || *number > static_cast<double>(maximum) ||
                    (whole && std::trunc(*number) != *number)) {
                    const bool bounded = maximum != static_cast<Number>(anyInteger);
                    refuse(value, path,
                           concat(whole ? "a whole number" : "a number", " from ", minimum,
                                  bounded ? concat(" to ", maximum) : ""));
                }
                member = static_cast<Number>(*number);
            },
            [&member, minimum, maximum](bool nullable) {
                json::Object out = typed({whole ? "integer" : "number"}, nullable);
                out.number("minimum", minimum).number("maximum", maximum);
                const std::optional<Number> initial = initialOf(member);
                return initial ? out.number("default", *initial) : out;
            }};
}

std::string anyCasePattern(const std::vector<std::string_view>& names) {
    std::string pattern;
    for (const char c : join(names, "|")) {
        const char lower = toLower(c);
        pattern += isLetter(c) ? concat('[', static_cast<char>(lower - 'a' + 'A'), lower, ']')
                   : c == '.'  ? "\\."
                               : concat(c);
    }
    return concat("^(", pattern, ")$");
}

}  // namespace

void expect(json::Type type, const json::Value& value, const std::string& path) {
    if (value.type != type) {
        refuse(value, path, describe(type));
    }
}

void refuseAsList(const json::Value& value, const std::string& path, const json::Object& elementSchema) {
    constexpr size_t mostShown = 3;
    const json::Document element(elementSchema.str());
    std::string shape;
    size_t count = 0;
    for (const json::Value& key : element["properties"]) {
        shape += ++count > mostShown ? "" : concat(count > 1 ? ", \"" : "\"", key.key, "\": ...");
    }
    refuse(value, path, shape.empty() ? "an array" : concat("an array such as [{", shape, "}]"));
}

json::Object typed(std::vector<std::string_view> types, bool nullable) {
    if (nullable) {
        types.emplace_back("null");
    }
    const std::string names = concat('"', join(types, "\",\""), '"');
    return json::Object().raw("type", types.size() == 1 ? names : concat('[', names, ']'));
}

void read(const Settings& settings, const json::Value& object, const std::string& path) {
    expect(json::Type::object, object, path);
    for (const json::Value& member : object) {
        const auto setting = std::find_if(settings.begin(), settings.end(),
                                          [&](const Setting& each) { return each.name == member.key; });
        if (setting == settings.end()) {
            std::vector<std::string_view> names;
            names.reserve(settings.size());
            for (const Setting& each : settings) {
                names.push_back(each.name);
            }
            throw ErrorAt(child(path, excerpt(member.key)), "unknown key" + suggestion(member.key, names));
        }
        if (object.find(member.key) != &member) {
            throw ErrorAt(child(path, member.key), "is given twice");
        }
        if (!member.isNull()) {
            setting->binding.read(member, child(path, setting->name));
        }
    }
    for (const Setting& setting : settings) {
        if (setting.presence == required && object[setting.name].isNull()) {
            throw ErrorAt(child(path, setting.name), "is missing");
        }
    }
}

json::Object schema(const Settings& settings, bool nullable) {
    json::Object properties;
    json::Array needed;
    for (const Setting& setting : settings) {
        properties.object(setting.name,
                          setting.binding.schema(setting.presence == optional).text("description", setting.help));
        if (setting.presence == required) {
            needed.text(setting.name);
        }
    }
    json::Object out = typed({"object"}, nullable).flag("additionalProperties", false);
    if (needed.str() != "[]") {
        out.raw("required", needed.str());
    }
    return out.object("properties", properties);
}

Binding flag(bool& member) {
    return {[&member](const json::Value& value, const std::string& path) {
                expect(json::Type::boolean, value, path);
                member = value.isTrue();
            },
            [&member](bool nullable) { return typed({"boolean"}, nullable).flag("default", member); }};
}

Binding text(std::string& member) {
    return {[&member](const json::Value& value, const std::string& path) {
                expect(json::Type::string, value, path);
                member = value.text();
            },
            [&member](bool nullable) {
                json::Object out = typed({"string"}, nullable);
                return member.empty() ? out : out.text("default", member);
            }};
}

Binding lines(std::optional<std::string>& member) {
    return {[&member](const json::Value& value, const std::string& path) {
                if (value.isString()) {
                    member = value.text();
                    return;
                }
                if (!value.isArray()) {
                    refuse(value, path, "text or an array of lines");
                }
                member = "";
                size_t index = 0;
                for (const json::Value& line : value) {
                    expect(json::Type::string, line, concat(path, '[', index, ']'));
                    append(*member, index++ == 0 ? "" : "\n", line.text());
                }
            },
            [](bool nullable) {
                return typed({"string", "array"}, nullable).object("items", typed({"string"}, false));
            }};
}

Binding identifier(std::string& member) {
    return {[&member](const json::Value& value, const std::string& path) {
                if (!value.isString() && !(value.isNumber() && toNumber<int64_t>(value.raw))) {
                    refuse(value, path, "text or a whole number");
                }
                member = value.text();
            },
            [](bool nullable) {
                return typed({"string", "integer"}, nullable);
            }};
}

Binding integer(int64_t& member, int64_t minimum, int64_t maximum) {
    return ranged(member, minimum, maximum);
}

Binding integer(std::optional<int64_t>& member, int64_t minimum, int64_t maximum) {
    return ranged(member, minimum, maximum);
}

Binding number(double& member, double minimum, double maximum) {
    return ranged(member, minimum, maximum);
}

Binding number(std::optional<double>& member, double minimum, double maximum) {
    return ranged(member, minimum, maximum);
}

Binding data(json::Document& member, std::optional<json::Type> type) {
    return {[&member, type](const json::Value& value, const std::string& path) {
                expect(type.value_or(value.type), value, path);
                member.parse(value.raw, std::numeric_limits<size_t>::max());
            },
            [type](bool nullable) {
                static constexpr std::string_view names[] = {"null", "boolean", "number", "string", "array", "object"};
                return type ? typed({names[static_cast<size_t>(*type)]}, nullable) : json::Object();
            }};
}

Binding choice(std::vector<std::string_view> names, bool numbered, std::optional<size_t> initial,
               std::function<void(size_t)> assign) {
    auto read = [names, numbered, assign = std::move(assign)](const json::Value& value, const std::string& path) {
        const std::string given = value.text();
        for (size_t index = 0; index < names.size(); ++index) {
            if (equalsIgnoringCase(given, names[index]) || (numbered && given == concat(index + 1))) {
                return assign(index);
            }
        }
        throw ErrorAt(path,
                      concat("must be one of ", join(names, ", "), numbered ? concat(" or 1 to ", names.size()) : "",
                             ", not ", excerpt(value.raw), value.isString() ? suggestion(given, names) : ""));
    };
    return {std::move(read), [names = std::move(names), numbered, initial](bool nullable) {
                json::Object out = numbered ? typed({"string", "integer"}, nullable) : typed({"string"}, nullable);
                if (numbered) {
                    out.number("minimum", 1).number("maximum", names.size());
                }
                json::Array examples;
                for (const std::string_view name : names) {
                    examples.text(name);
                }
                out.text("pattern", anyCasePattern(names)).raw("examples", examples.str());
                return initial ? out.text("default", names[*initial]) : out;
            }};
}

}  // namespace epc::settings
