#include "step/parameters.hpp"

#include "support/settings.hpp"

namespace epc::step {
namespace {

using Type = Parameters::Type;

const std::vector<std::string_view>& typeNames() {
    static const std::vector<std::string_view> names = {"any",     "string", "integer", "number",
                                                        "boolean", "object", "array"};
    return names;
}

Type typeOf(const json::Value& value) {
    static constexpr Type types[] = {Type::any, Type::boolean, Type::number, Type::text, Type::array, Type::object};
    return types[static_cast<size_t>(value.type)];
}

bool fits(const json::Value& value, Type type) {
    return type == Type::any || value.isNull() || typeOf(value) == type ||
           (type == Type::integer && value.isNumber() && value.raw.find_first_of(".eE") == std::string_view::npos);
}

/// The value as JSON of that type. Text is read as the type, since a command line has nothing else.
std::string converted(const json::Value& value, Type type, const std::string& path) {
    if (fits(value, type)) {
        std::string line;
        json::appendOnOneLine(line, value.raw);
        return line;
    }
    if (type == Type::text) {
        return json::quote(value.raw);
    }
    try {
        const json::Document parsed(type == Type::boolean ? toLower(value.text()) : value.text());
        if (fits(*parsed, type)) {
            return converted(*parsed, type, path);
        }
    } catch (const SyntaxError&) {
    }
    throw ErrorAt(path,
                  concat("must be of type ", typeNames()[static_cast<size_t>(type)], ", not ", excerpt(value.raw)));
}

}  // namespace

void Parameters::declareDefaults(const json::Value& object) {
    for (const json::Value& member : object) {
        parameters_[std::string(member.key)].type = typeOf(member);
        defaults_.set(member.key, converted(member, Type::any, ""));
    }
}

void Parameters::declareWorkflowInputs(const json::Value& object, const std::string& path) {
    for (const json::Value& member : object) {
        const std::string memberPath = concat(path, '.', member.key);
        Parameter& parameter = parameters_[std::string(member.key)];
        parameter.workflowInput = true;
        const bool described = member.find("type") != nullptr;
        parameter.type = typeOf(member);
        if (described) {
            settings::choice(parameter.type, typeNames()).read(member["type"], memberPath + ".type");
        }
        if (const json::Value* value = described ? member.find("value") : &member) {
            defaults_.set(member.key, converted(*value, parameter.type, memberPath));
        } else {
            parameter.neededAt = memberPath;
        }
    }
}

void Parameters::use(const std::string& name, bool optional, const std::string& path) {
    Parameter& parameter = parameters_[name];
    if (!optional && parameter.neededAt.empty()) {
        parameter.neededAt = path;
    }
}

bool Parameters::isWorkflowInput(std::string_view name) const {
    const auto found = parameters_.find(name);
    return found != parameters_.end() && found->second.workflowInput;
}

std::vector<std::string_view> Parameters::names() const {
    std::vector<std::string_view> all;
    for (const auto& entry : parameters_) {
        all.emplace_back(entry.first);
    }
    return all;
}

templates::Values Parameters::resolve(const json::Value& overrides, bool ignoreUnknown) const {
    templates::Values values(&defaults_);
    for (const json::Value& member : overrides) {
        const std::string path = concat("Parameters.", excerpt(member.key));
        const auto known = parameters_.find(member.key);
        if (known != parameters_.end()) {
            values.set(member.key, converted(member, known->second.type, path));
        } else if (!ignoreUnknown) {
            throw ErrorAt(path, "the step has no such parameter" + suggestion(member.key, names()));
        }
    }
    for (const auto& [name, parameter] : parameters_) {
        if (!parameter.neededAt.empty() && values.find(name) == nullptr) {
            throw ErrorAt(parameter.neededAt,
                          concat("the parameter \"", name, "\" has no default, and the run gives no value",
                                 suggestion(name, values.names())));
        }
    }
    return values;
}

}  // namespace epc::step
