#include "template/scope.hpp"

#include "support/json_writer.hpp"

namespace epc::templates {
namespace {

using Source = Placeholder::Source;

std::vector<std::string> memberNames(const json::Value& value) {
    std::vector<std::string> names;
    if (value.isObject()) {
        for (const json::Value& member : value) {
            names.emplace_back(member.key);
        }
    }
    return names;
}

const json::Value* below(const json::Value& value, const Placeholder::Step& step) {
    if (const size_t* index = std::get_if<size_t>(&step)) {
        return value.element(*index);
    }
    if (const json::Value* exact = value.find(std::get<std::string>(step))) {
        return exact;
    }
    const std::vector<std::string> names = memberNames(value);
    const auto match = rows::matchName(names, std::get<std::string>(step));
    return match ? value.find(names[*match]) : nullptr;
}

std::string nothingBelow(const json::Value& value, const Placeholder::Step& step) {
    if (const size_t* index = std::get_if<size_t>(&step)) {
        return concat("there is no element ", *index, " in ",
                      value.isArray() ? concat("an array of ", value.size) : std::string(describe(value.type)));
    }
    const auto& name = std::get<std::string>(step);
    return value.isObject() ? rows::noSuchColumn(name, memberNames(value))
                            : concat("there is no member \"", name, "\" in ", describe(value.type));
}

/// Null for a missing value that is optional.
const json::Value* rootOf(const Scope& scope, const Placeholder& placeholder) {
    const Source source = placeholder.source;
    if (placeholder.readsInput()) {
        const rows::Row* row = !placeholder.variesByRow() && scope.firstRow != nullptr ? scope.firstRow : scope.row;
        if (row == nullptr) {
            return placeholder.optional ? nullptr : throw Error("there is no input row");
        }
        const json::Value* value = placeholder.isWholeRow() ? &row->value() : placeholder.root.in(*row);
        return value != nullptr || placeholder.optional
                   ? value
                   : throw Error(rows::noSuchColumn(placeholder.name(), *row->names()));
    }
    const Values* values = source == Source::parameter  ? scope.parameters
                           : source == Source::variable ? scope.variables
                                                        : scope.named;
    const json::Value* value = values != nullptr ? values->find(placeholder.name()) : nullptr;
    if (value != nullptr || placeholder.optional) {
        return value;
    }
    throw Error(concat("there is no ",
                       source == Source::parameter  ? "parameter"
                       : source == Source::variable ? "host variable"
                                                    : "named expression",
                       " \"", placeholder.name(), '"',
                       values != nullptr ? suggestion(placeholder.name(), values->names()) : ""));
}

}  // namespace

void Values::set(std::string_view name, std::string_view json) {
    // Whatever a value came from has been checked against the nesting limit.
    values_.insert_or_assign(std::string(name), json::Document(json, SIZE_MAX));
}

void Values::setMembers(const json::Value& object) {
    for (const json::Value& member : object) {
        set(member.key, member.raw);
    }
}

const json::Value* Values::find(std::string_view name) const {
    const auto found = values_.find(name);
    return found != values_.end() ? &*found->second : outer_ != nullptr ? outer_->find(name) : nullptr;
}

std::vector<std::string_view> Values::names() const {
    std::vector<std::string_view> all = outer_ != nullptr ? outer_->names() : std::vector<std::string_view>();
    for (const auto& entry : values_) {
        all.emplace_back(entry.first);
    }
    return all;
}

std::string Values::toJson() const {
    json::Object object;
    for (const auto& [name, value] : values_) {
        object.raw(name, value->raw);
    }
    return object.str();
}

const json::Value& Scope::search(const Placeholder& placeholder) const try {
    const json::Value* value = rootOf(*this, placeholder);
    for (auto step = placeholder.path.begin(); value != nullptr && step != placeholder.path.end(); ++step) {
        const json::Value* next = below(*value, *step);
        if (next == nullptr && !placeholder.optional) {
            throw Error(nothingBelow(*value, *step));
        }
        value = next;
    }
    return value != nullptr ? *value : json::null();
} catch (const Error& error) {
    throw Error(concat(placeholder.spelling, ": ", error.what()));
}

}  // namespace epc::templates
