#include "step/placeholder_check.hpp"

#include "support/text.hpp"

namespace epc::step {
namespace {

using templates::Placeholder;

std::string_view memberAt(const Placeholder& placeholder, size_t index) {
    const auto* name = index < placeholder.path.size() ? std::get_if<std::string>(&placeholder.path[index]) : nullptr;
    return name != nullptr ? std::string_view(*name) : "";
}

}  // namespace

void PlaceholderCheck::checkWorkflowValue(const Placeholder& placeholder) const {
    if (placeholder.name() != "workflow") {
        if (!tasks->contains(placeholder.name()) && tasksOfEarlierPass->contains(placeholder.name())) {
            if (!placeholder.optional) {
                throw Error(
                    "that task hasn't run by then in the loop's first pass; end the placeholder in ?} for null there");
            }
        } else if (!tasks->contains(placeholder.name())) {
            throw Error(concat("no task \"", placeholder.name(), "\" can have run by then",
                               suggestion(placeholder.name(), {tasks->begin(), tasks->end()})));
        }
    } else if (memberAt(placeholder, 0) != "input") {
        throw Error("a workflow's values are ${workflow.input.name}");
    } else if (const auto name = memberAt(placeholder, 1); !name.empty() && !parameters.isWorkflowInput(name)) {
        throw Error(concat("the workflow's _inputParams have no \"", name, '"', suggestion(name, parameters.names())));
    }
}

void PlaceholderCheck::operator()(const Placeholder& placeholder, const std::string& path, bool perRow) const try {
    const std::string& name = placeholder.name();
    if (placeholder.variesByRow() && bulk && !perRow) {
        throw Error(
            concat("a bulk call has many rows, so this has no one value here; for the first row's, write ${input[0].",
                   placeholder.isWholeRow() ? "Column" : name, '}'));
    }
    if (placeholder.source == Placeholder::Source::named && !named.contains(name)) {
        throw Error("no expression of that name has a value here" + suggestion(name, {named.begin(), named.end()}));
    }
    if (placeholder.source == Placeholder::Source::variable && !placeholder.optional &&
        variables.find(name) == nullptr) {
        throw Error("the host has no such variable" + suggestion(name, variables.names()));
    }
    if (placeholder.source != Placeholder::Source::parameter) {
        return;
    }
    if (tasks != nullptr && (name == "workflow" || memberAt(placeholder, 0) == "_output")) {
        checkWorkflowValue(placeholder);
    } else if (tasks != nullptr && (tasks->contains(name) || tasksOfEarlierPass->contains(name))) {
        throw Error(concat("a task's output is ${", name, "._output}"));
    } else if (equalsIgnoringCase(name, "input")) {
        throw Error("write input in lower case");
    } else {
        parameters.use(name, placeholder.optional, path);
    }
} catch (const Error& error) {
    throw ErrorAt(path, concat(placeholder.spelling, ": ", error.what()));
}

void PlaceholderCheck::operator()(const templates::Template& compiled, const std::string& path, bool perRow) const {
    for (const auto& hole : compiled.holes) {
        (*this)(hole.placeholder, path, perRow);
    }
}

}  // namespace epc::step
