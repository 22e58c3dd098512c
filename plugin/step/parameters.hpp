#pragma once

#include <map>

#include "template/scope.hpp"

namespace epc::step {

/// The parameters that a step declares or uses, and their defaults.
class Parameters {
public:
    enum class Type { any, text, integer, number, boolean, object, array };

    /// From the step's `Parameters`: the default's type counts.
    void declareDefaults(const json::Value& object);
    /// From a workflow's `_inputParams`: `{name: {type, value}}`, or `{name: value}`. Throws ErrorAt.
    void declareWorkflowInputs(const json::Value& object, const std::string& path);
    /// Notes that the setting at `path` reads this parameter.
    void use(const std::string& name, bool optional, const std::string& path);

    const templates::Values& defaults() const { return defaults_; }
    bool isWorkflowInput(std::string_view name) const;
    std::vector<std::string_view> names() const;

    /// A run's values, which refer to the defaults. Throws ErrorAt for an unknown, mistyped or missing one.
    templates::Values resolve(const json::Value& overrides, bool ignoreUnknown) const;

private:
    struct Parameter {
        Type type = Type::any;
        /// Where it is needed, if anywhere.
        std::string neededAt;
        bool workflowInput = false;
    };

    templates::Values defaults_;
    std::map<std::string, Parameter, std::less<>> parameters_;
};

}  // namespace epc::step
