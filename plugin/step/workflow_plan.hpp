#pragma once

#include "step/call_plan.hpp"

namespace epc::step {

/// A workflow's task, compiled.
struct TaskPlan {
    TaskDefinition definition;
    /// A loop's variables or a script's input: gives a JSON object.
    templates::Template input;
    std::unique_ptr<CallPlan> call;
    std::optional<expression::JsonPathCondition> loopCondition;
    std::vector<TaskPlan> loopTasks;
};

/// The tasks, in the order in which they run. Takes them out of `step`. Throws ErrorAt.
std::vector<TaskPlan> compileWorkflow(Step& step, const Compilation& compilation);

}  // namespace epc::step
