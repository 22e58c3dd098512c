#include "step/plan.hpp"

#include <algorithm>

namespace epc::step {

Plan::Plan(const Configuration& configuration, const json::Value* overrides) {
    Step settings;
    readStep(settings, *configuration.step, "Step", configuration.bulk);
    variables.setMembers(*configuration.host.variables);
    parameters.declareDefaults(*settings.parameters);
    if (settings.workflow) {
        parameters.declareWorkflowInputs(*settings.workflow->inputParams, "Step.Workflow._inputParams");
    }
    templates::Values values(&parameters.defaults());
    values.setMembers(overrides != nullptr ? *overrides : json::null());

    const Compilation compilation{
        configuration, {parameters, variables, configuration.bulk}, values, conditionSources_, overrides != nullptr};
    if (settings.workflow) {
        workflow = compileWorkflow(settings, compilation);
    }
    call_.emplace(std::move(settings), "Step", compilation);
}

bool Plan::fits(const json::Value& overrides) const {
    return std::all_of(conditionSources_.begin(), conditionSources_.end(), [&](const auto& source) {
        const json::Value* value = overrides.find(source.first);
        value = value != nullptr ? value : parameters.defaults().find(source.first);
        return value != nullptr && value->raw == source.second;
    });
}

}  // namespace epc::step
