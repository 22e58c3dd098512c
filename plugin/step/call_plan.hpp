#pragma once

#include "expression/expression.hpp"
#include "expression/json_path.hpp"
#include "step/configuration.hpp"
#include "step/request_template.hpp"

namespace epc::step {

using expression::Expression;
using NamedExpressions = std::vector<std::pair<std::string, Expression>>;

/// What compiling a step needs besides the step.
struct Compilation {
    const Configuration& configuration;
    PlaceholderCheck check;
    /// A condition can be a parameter. It is compiled from these values, and noted in `conditionSources`.
    const templates::Values& parameters;
    std::map<std::string, std::string>& conditionSources;
    /// Otherwise a run may yet give a parameter its value.
    bool isForRun;
};

struct PollingPlan {
    NamedExpressions expressions;
    std::optional<RequestTemplate> request;
    std::optional<Expression> condition;
    NamedExpressions resultExpressions;
    std::optional<RequestTemplate> result;
    std::optional<RequestTemplate> termination;
};

struct PagingPlan {
    /// The next page's URL or cursor; absent for the Link header.
    std::optional<Expression> next;
    std::optional<Expression> whileCondition;
};

/// A step, or a workflow's REST task, compiled. Throws ErrorAt.
struct CallPlan {
    CallPlan(Step settings, const std::string& path, const Compilation& compilation);

    /// Whether sending the call again can do no harm.
    bool isRepeatable() const;
    /// Whether the flow needs the call's first row after the request is rendered.
    bool readsRowLater() const { return step.polling || step.paging || step.workflow || success; }
    bool parsesOutput() const { return step.outputFormat == OutputFormat::json || step.emit == Emit::records; }

    Step step;
    RequestTemplate request;
    std::optional<Expression> success;
    std::optional<PollingPlan> polling;
    std::optional<PagingPlan> paging;
    expression::JsonPath recordsPath;
    expression::JsonPath idPath;
    expression::JsonPath timestampPath;
};

/// Reads a step's keys into `step`, and refuses those that its other keys would make idle.
void readStep(Step& step, const json::Value& object, const std::string& path, bool bulk);

}  // namespace epc::step
