#pragma once

#include <set>

#include "step/parameters.hpp"
#include "template/template.hpp"

namespace epc::step {

/// Refuses, while a step is compiled, the placeholders that could never have a value where they stand.
struct PlaceholderCheck {
    Parameters& parameters;
    const templates::Values& variables;
    bool bulk = false;
    /// The names that #{name} may have here.
    std::set<std::string, std::less<>> named;
    /// In a workflow: the tasks that have run by now, and those that have only from a loop's second pass on.
    const std::set<std::string, std::less<>>* tasks = nullptr;
    const std::set<std::string, std::less<>>* tasksOfEarlierPass = nullptr;

    /// These throw ErrorAt. In bulk, a placeholder that varies by row is allowed only `perRow`.
    void operator()(const templates::Placeholder& placeholder, const std::string& path, bool perRow = false) const;
    void operator()(const templates::Template& compiled, const std::string& path, bool perRow = false) const;

private:
    void checkWorkflowValue(const templates::Placeholder& placeholder) const;
};

}  // namespace epc::step
