#include "step/workflow_plan.hpp"

#include <algorithm>

namespace epc::step {
namespace {

using templates::compileAt;
using templates::Template;
using Type = TaskDefinition::Type;
using Names = std::set<std::string, std::less<>>;

/// Appends the source of a JSON template that gives `value`. A string that is one placeholder keeps its value's type.
void appendAsTemplate(std::string& out, const json::Value& value, const std::string& path) {
    if (value.isArray() || value.isObject()) {
        out += value.raw.front();
        for (const json::Value& inner : value) {
            out += &inner == &*value.begin() ? "" : ",";
            out += value.isObject() ? concat(json::quote(inner.key), ':') : "";
            appendAsTemplate(out, inner, value.isObject() ? concat(path, '.', excerpt(inner.key)) : path);
        }
        out += value.raw.back();
        return;
    }
    if (!value.isString()) {
        out += value.raw;
        return;
    }
    const Template text = compileAt(path, value.text(), [](std::string_view source) {
        return Template::plain(source, templates::Position::jsonString);
    });
    // Written as escapes, these two can't start a placeholder when the template is compiled.
    const auto appendPlain = [&](std::string_view plain) {
        for (const char c : plain) {
            c == '$' ? void(out += "\\u0024") : c == '#' ? void(out += "\\u0023") : json::appendEscaped(out, {&c, 1});
        }
    };
    const std::string_view quote = text.onlyPlaceholder() != nullptr ? "" : "\"";
    out += quote;
    for (const Template::Hole& hole : text.holes) {
        appendPlain(hole.before);
        out += hole.placeholder.spelling;
    }
    appendPlain(text.tail);
    out += quote;
}

std::string asTemplate(const json::Value& value, const std::string& path) {
    std::string source;
    appendAsTemplate(source, value, path);
    return source;
}

class WorkflowCompiler {
public:
    WorkflowCompiler(const Step& step, const Compilation& compilation) : step_(step), compilation_(compilation) {
        compilation_.check.tasks = &mayHaveRun_;
        compilation_.check.tasksOfEarlierPass = &inEarlierPass_;
    }

    std::vector<TaskPlan> compile(std::vector<TaskDefinition> definitions, const std::string& path) {
        if (definitions.empty()) {
            throw ErrorAt(path, "needs at least one task");
        }
        std::map<int64_t, size_t> order;
        for (size_t index = 0; index < definitions.size(); ++index) {
            if (!order.emplace(definitions[index].sequence.value_or(index + 1), index).second) {
                throw ErrorAt(concat(path, '[', index, "]._sequenceno"), "is that of another task");
            }
        }
        std::vector<TaskPlan> tasks;
        tasks.reserve(order.size());
        for (const auto& [sequence, index] : order) {
            tasks.push_back(compileTask(std::move(definitions[index]), concat(path, '[', index, ']')));
        }
        return tasks;
    }

private:
    TaskPlan compileTask(TaskDefinition definition, const std::string& path) {
        TaskPlan task{std::move(definition)};
        const TaskDefinition& given = task.definition;
        if (given.name.empty() || given.name == "workflow" || given.name == "input" ||
            !taken_.insert(given.name).second || compilation_.parameters.find(given.name) != nullptr) {
            throw ErrorAt(path + "._name",
                          "must differ from workflow, input, the parameters and the other tasks' names");
        }
        if (given.type != Type::loop &&
            (!given.loopCondition.empty() || !given.loopOver->isNull() || given.loopDelaySeconds)) {
            throw ErrorAt(path, "only a DO_WHILE takes _loopCondition, _loopOver and _loopDelaySeconds");
        }
        const json::Document none("{}");
        const json::Value& input = given.inputParams->isNull() ? *none : *given.inputParams;
        const std::string inputPath = path + "._inputParams";
        if (given.type == Type::rest) {
            task.call = compileCall(given, input, inputPath);
        } else {
            if (given.type == Type::loop) {
                compileLoop(task, input, path);
            }
            for (const std::string_view key : {"_userType", "_scriptName"}) {
                if (given.type == Type::script && !input[key].isString()) {
                    throw ErrorAt(concat(inputPath, '.', key), "is needed, as text");
                }
            }
            task.input = compileAt(inputPath, asTemplate(input, inputPath), Template::json);
            compilation_.check(task.input, inputPath);
        }
        mayHaveRun_.insert(given.name);
        return task;
    }

    std::unique_ptr<CallPlan> compileCall(const TaskDefinition& task, const json::Value& input,
                                          const std::string& path) const {
        json::Object keys;
        for (const json::Value& member : input) {
            static const Names refused = {"Batch",      "CompanyID",      "Concurrency", "Emit",
                                          "Endpoint",   "EndpointCopyID", "EndpointID",  "Paging",
                                          "Parameters", "RateLimit",      "SameCompany"};
            if (refused.contains(member.key) && !member.isNull()) {
                throw ErrorAt(concat(path, '.', member.key), "can't be set for one task of a workflow");
            }
            const bool dataAsObject = member.key == "Data" && member.isObject();
            keys.raw(member.key,
                     dataAsObject ? json::quote(asTemplate(member, path + ".Data")) : std::string(member.raw));
        }
        Step step;
        step.outputFormat = OutputFormat::json;
        step.timeout = task.timeoutSeconds.value_or(step_.timeout);
        step.errorHandling = step_.errorHandling;
        readStep(step, *json::Document(keys.str()), path, false);
        if (step.requestType > RequestType::remove) {
            throw ErrorAt(path + ".RequestType", "must be post, get, put, patch or delete in a workflow");
        }
        step.timeout = std::min(step.timeout, task.timeoutSeconds.value_or(step.timeout));
        if (step.polling && task.timeoutSeconds) {
            step.polling->timeout = std::min(step.polling->timeout, *task.timeoutSeconds);
        }
        return std::make_unique<CallPlan>(std::move(step), path, compilation_);
    }

    void compileLoop(TaskPlan& task, const json::Value& input, const std::string& path) {
        const TaskDefinition& loop = task.definition;
        if (loop.loopCondition.empty() || loop.loopOver->isNull()) {
            throw ErrorAt(path, "a DO_WHILE needs _loopCondition and _loopOver");
        }
        if (loop.retryCount > 0) {
            throw ErrorAt(path + "._retryCount", "would repeat the calls that succeeded; set it on the loop's tasks");
        }
        std::vector<TaskDefinition> body;
        settings::objects(body).read(*loop.loopOver, path + "._loopOver");
        mayHaveRun_.insert(loop.name);
        for (const TaskDefinition& each : body) {
            inEarlierPass_.insert(each.name);
        }
        task.loopTasks = compile(std::move(body), path + "._loopOver");

        task.loopCondition = compileAt(path + "._loopCondition", loop.loopCondition,
                                       [](std::string_view text) { return expression::JsonPathCondition(text); });
        std::vector<std::string_view> bound(mayHaveRun_.begin(), mayHaveRun_.end());
        for (const json::Value& member : input) {
            bound.push_back(member.key);
        }
        for (const std::string& name : task.loopCondition->rootNames()) {
            if (std::find(bound.begin(), bound.end(), name) == bound.end()) {
                throw ErrorAt(path + "._loopCondition",
                              concat("$.", name, " is neither a task nor one of this loop's _inputParams",
                                     suggestion(name, bound)));
            }
        }
    }

    const Step& step_;
    Compilation compilation_;
    Names taken_;
    Names mayHaveRun_;
    Names inEarlierPass_;
};

}  // namespace

std::vector<TaskPlan> compileWorkflow(Step& step, const Compilation& compilation) {
    return WorkflowCompiler(step, compilation).compile(std::move(step.workflow->taskDefs), "Step.Workflow._taskDefs");
}

}  // namespace epc::step
