#pragma once

#include "step/workflow_plan.hpp"

namespace epc::step {

/// A configuration's step, validated and compiled. Throws ErrorAt.
class Plan {
public:
    /// `overrides` are a run's parameters, since a condition can be one; null before there is a run.
    Plan(const Configuration& configuration, const json::Value* overrides);
    Plan(const Plan&) = delete;

    /// Whether the conditions were compiled from these parameters.
    bool fits(const json::Value& overrides) const;

    const CallPlan& call() const { return *call_; }
    const Step& step() const { return call_->step; }

    Parameters parameters;
    templates::Values variables;
    std::vector<TaskPlan> workflow;

private:
    std::optional<CallPlan> call_;
    std::map<std::string, std::string> conditionSources_;
};

}  // namespace epc::step
