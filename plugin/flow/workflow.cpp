#include <algorithm>
#include <cmath>
#include <utility>

#include "flow/call/retry_policy.hpp"
#include "flow/errand.hpp"

namespace epc::flow {
namespace {

using Kind = Failure::Kind;
using step::TaskPlan;
using Type = step::TaskDefinition::Type;

constexpr double longestDelay = 30 * 24 * 3600;

/// Runs a workflow's tasks for one row.
class Workflow final : private Progress {
public:
    explicit Workflow(Errand& errand) : errand_(errand), context_(errand.context), values_(&errand.context.parameters) {
        json::Object inputs;
        for (const std::string_view name : context_.plan().parameters.names()) {
            if (context_.plan().parameters.isWorkflowInput(name)) {
                inputs.raw(name, values_.find(name)->raw);
            }
        }
        values_.set("workflow", json::Object().object("input", inputs).str());
        errand.scope.parameters = &values_;
    }

    io::Task<Verdict> run() {
        json::Object outputs;
        Verdict verdict = co_await runTasks(context_.plan().workflow, "", outputs);
        if (verdict && verdict->outcome == Outcome::notSent && hasActed_) {
            verdict->outcome = verdict->kind == Kind::stopped ? Outcome::unknown : Outcome::rejected;
        }
        if (!verdict && !context_.options.dryRun) {
            writeWorkflowRow(errand_.plan.step, outputs.str(), errand_.rows, errand_.output);
        }
        co_return verdict;
    }

private:
    /// `pass` tells apart the passes of the loops around these tasks: "-2-1".
    io::Task<Verdict> runTasks(const std::vector<TaskPlan>& tasks, std::string pass, json::Object& outputs) {
        for (const TaskPlan& task : tasks) {
            const step::TaskDefinition& definition = task.definition;
            std::string output;
            for (int64_t retries = 0;; ++retries) {
                Verdict verdict = co_await attempt(task, pass, output);
                if (!verdict) {
                    break;
                }
                verdict->message.insert(0, concat("task ", definition.name, ": "));
                if (retries == definition.retryCount || !mayRetry(task, *verdict)) {
                    co_return verdict;
                }
                const double delay =
                    backedOff(definition.retryLogic, definition.retryDelaySeconds, retries + 1, longestDelay);
                context_.log("warning",
                             concat("row ", errand_.rows.row, ": ", verdict->message, "; retry ", retries + 1, " of ",
                                    definition.retryCount, " in ", std::llround(delay * 1000), " ms"));
                doubtful_ = doubtful_ || verdict->outcome == Outcome::unknown;
                co_await io::sleep(errand_.fiber, delay, context_.cancelled);
            }
            doubtful_ = false;
            hasActed_ = true;
            setOutput(definition.name, output);
            outputs.raw(definition.name, output);
        }
        co_return std::nullopt;
    }

    bool mayRetry(const TaskPlan& task, const Failure& failure) const {
        if (failure.kind == Kind::stopped || failure.kind == Kind::input || failure.effect != Failure::Effect::counts) {
            return false;
        }
        return !task.call || (!submittedJob_ && (failure.outcome != Outcome::unknown ||
                                                 (task.call->isRepeatable() && !task.call->polling)));
    }

    io::Task<Verdict> attempt(const TaskPlan& task, const std::string& pass, std::string& output) {
        if (errand_.fiber.loop.overdue()) {
            co_await io::yield(errand_.fiber);
        }
        if (context_.cancelled) {
            co_return context_.stopped(doubtful_ ? Outcome::unknown : Outcome::notSent);
        }
        try {
            if (task.definition.type == Type::rest) {
                co_return co_await call(task, pass, output);
            }
            if (task.definition.type == Type::script) {
                co_return co_await runScript(task, output);
            }
            co_return co_await loop(task, pass, output);
        } catch (const Error& error) {
            if (!context_.options.dryRun) {
                co_return Failure{hasActed_ ? Kind::functional : Kind::input, Outcome::rejected,
                                  context_.session.secrets(error.what())};
            }
            context_.log("info", concat("a dry run can't show task ", task.definition.name, ": ", error.what()));
            output = "null";
            co_return std::nullopt;
        }
    }

    io::Task<Verdict> call(const TaskPlan& task, const std::string& pass, std::string& output) {
        task.call->request.render(errand_.scope, errand_.call, context_.tempDirectory());
        const std::string key = concat(errand_.key, '-', http::percentEncoded(task.definition.name), pass);
        Output row(context_.tempDirectory());
        const bool rehearses = context_.options.dryRun;
        Errand inner{
            context_, errand_.fiber, *task.call,   errand_.call, errand_.answer, rehearses ? errand_.output : row,
            *this,    errand_.scope, errand_.rows, key,          doubtful_,      nullptr,
            true};
        submittedJob_ = false;
        Verdict verdict = co_await perform(inner);
        checkOutputSize(row.size());
        output = rehearses ? "null" : trim(row.str());
        co_return verdict;
    }

    void checkOutputSize(uint64_t bytes) const {
        if (std::cmp_greater(bytes, context_.limits().parsedBytes)) {
            throw Error(concat("the output is longer than the limit of ", context_.limits().parsedBytes,
                               " bytes (MaxParsedBytes)"));
        }
    }

    io::Task<Verdict> runScript(const TaskPlan& task, std::string& output) {
        using State = Questions::Reply::State;
        const json::Document input = render(task);
        if (context_.options.dryRun) {
            throw Error("it runs a script");
        }
        const double timeout = task.definition.timeoutSeconds.value_or(errand_.plan.step.timeout);
        const std::string name = concat(input["_userType"].text(), '/', input["_scriptName"].text());
        const std::string question = json::Object()
                                         .text("Kind", "script")
                                         .text("Name", name)
                                         .raw("Input", input->raw)
                                         .number("Timeout", timeout)
                                         .str();
        // The host ends the script at the timeout and says what it wrote. This only guards against a host that doesn't.
        const Questions::Reply reply = co_await context_.questions.ask(errand_.fiber, question, timeout + 1);
        if (reply.state == State::interrupted) {
            co_return context_.stopped(Outcome::unknown);
        }
        std::string cause = reply.state == State::timedOut ? concat("it timed out after ", timeout, " s") : reply.text;
        if (reply.state == State::answered) {
            try {
                json::validate(reply.text, context_.limits().maxDepth());
                output = R"({"scriptOutput":)";
                json::appendOnOneLine(output, reply.text);
                output += '}';
                co_return std::nullopt;
            } catch (const SyntaxError& error) {
                cause = concat("its output isn't JSON: ", lineAndColumn(reply.text, error.offset), ": ", error.what());
            }
        }
        co_return Failure{Kind::functional, Outcome::rejected,
                          context_.session.secrets(concat("the script ", name, " failed: ", cause))};
    }

    io::Task<Verdict> loop(const TaskPlan& task, const std::string& outerPass, std::string& output) {
        const step::TaskDefinition& definition = task.definition;
        const double deadline = errand_.fiber.loop.now() + definition.timeoutSeconds.value_or(HUGE_VAL);
        std::string passes;
        for (int64_t iteration = 1;; ++iteration) {
            setOutput(definition.name, json::Object().number("iteration", iteration).str());
            json::Object outputs;
            Verdict verdict = co_await runTasks(task.loopTasks, concat(outerPass, '-', iteration), outputs);
            if (verdict) {
                verdict->message.insert(0, concat("pass ", iteration, ": "));
                co_return verdict;
            }
            append(passes, ",\"", iteration, "\":", outputs.str());
            checkOutputSize(passes.size());
            if (context_.options.dryRun || !goesOn(task)) {
                output = concat(R"({"iteration":)", iteration, passes, '}');
                co_return std::nullopt;
            }
            if (iteration == definition.maxIterations) {
                throw Error(concat("the condition still holds after ", iteration, " passes (_maxIterations)"));
            }
            const double delay = delayAfter(task, iteration);
            if (errand_.fiber.loop.now() + delay > deadline) {
                co_return Failure{Kind::technical, Outcome::rejected,
                                  concat("the condition still holds after ", iteration, " passes, and ",
                                         *definition.timeoutSeconds, " s (_timeoutSeconds) leave no time for another"),
                                  Failure::Effect::timesOut};
            }
            if (delay > 0) {
                co_await io::sleep(errand_.fiber, delay, context_.cancelled);
            }
        }
    }

    bool goesOn(const TaskPlan& loop) const {
        const json::Document variables = render(loop);
        json::Object root;
        for (const std::string& name : loop.loopCondition->rootNames()) {
            const json::Value* own = variables->find(name);
            root.raw(name, own != nullptr ? own->raw : (*values_.find(name))["_output"].raw);
        }
        return loop.loopCondition->test(*json::Document(root.str(), SIZE_MAX));
    }

    static double delayAfter(const TaskPlan& loop, int64_t iteration) {
        const auto rest =
            std::find_if(loop.loopTasks.begin(), loop.loopTasks.end(), [](auto& task) { return bool(task.call); });
        const step::TaskDefinition& pacer = rest != loop.loopTasks.end() ? rest->definition : loop.definition;
        return loop.definition.loopDelaySeconds.value_or(
            backedOff(pacer.retryLogic, pacer.retryDelaySeconds, iteration, longestDelay));
    }

    json::Document render(const TaskPlan& task) const {
        std::string text;
        task.input.render(text, errand_.scope);
        return json::Document(text, SIZE_MAX);
    }

    void setOutput(const std::string& task, std::string_view output) {
        values_.set(task, concat(R"({"_output":)", output, '}'));
    }

    void jobChanged(const Job&) override { submittedJob_ = true; }

    Errand& errand_;
    Context& context_;
    templates::Values values_;
    bool hasActed_ = false;
    bool doubtful_ = false;
    bool submittedJob_ = false;
};

}  // namespace

io::Task<Verdict> runWorkflow(Errand& errand) {
    Workflow workflow(errand);
    co_return co_await workflow.run();
}

}  // namespace epc::flow
