#include <utility>

#include "flow/call/retry_policy.hpp"
#include "flow/errand.hpp"

namespace epc::flow {
namespace {

using Kind = Failure::Kind;

constexpr double terminationGrace = 5;
constexpr std::string_view notKept =
    "a value of Polling.Expressions holds the text of a secret, so the checkpoint can't keep the job";

bool isPassing(int status) {
    return status == 0 || status == 408 || status == 429 || status / 100 == 5;
}

/// A job's values as a checkpoint may hold them. Empty if one has a secret in it, since masked it would be wrong.
std::string withoutSecrets(const std::string& values, const Session& session) {
    const std::string tokenStart = concat(Credential::queryName, '=');
    const json::Document members(values, SIZE_MAX);
    json::Object kept;
    for (const json::Value& member : *members) {
        std::string value(member.raw);
        // A link can do without the query token, which each request gets anew.
        if (size_t at = value.find(tokenStart); at != std::string::npos && session.authenticator.usesQuery()) {
            at += tokenStart.size();
            const size_t length = value.find_first_of("&#\"", at) - at;
            value.replace(at, length, session.secrets(value.substr(at, length)));
        }
        if (session.secrets(value) != value) {
            return "";
        }
        kept.raw(member.key, value);
    }
    return kept.str();
}

/// Submits a job once, and polls it to its end.
class Poller {
public:
    explicit Poller(Errand& errand)
        : errand_(errand),
          context_(errand.context),
          answer_(errand.answer),
          settings_(*errand.plan.step.polling),
          plan_(*errand.plan.polling) {
        errand.scope.named = &named_;
    }

    io::Task<Verdict> run() {
        if (errand_.job != nullptr) {
            job_ = *errand_.job;
            if (job_.values.empty()) {
                co_return Failure{Kind::crash, Outcome::unknown, concat("an earlier run submitted the job; ", notKept)};
            }
            named_.setMembers(*json::Document(job_.values, SIZE_MAX));
        } else {
            CallRules rules = errand_.rules();
            rules.success = nullptr;
            Verdict verdict = co_await send(context_, errand_.fiber, errand_.call, rules, answer_);
            if (!verdict && !answer_.response.isSuccess()) {
                errand_.deliver();
                co_return std::nullopt;
            }
            verdict = verdict ? verdict : noteJob();
            if (verdict) {
                co_return verdict;
            }
        }
        attempts_ = answer_.attempts;
        Verdict verdict = co_await pollToEnd();
        if (!verdict && plan_.result) {
            verdict = co_await fetchResult();
        }
        if (!verdict) {
            answer_.attempts = std::max<int64_t>(attempts_, 1);
            errand_.deliver();
        }
        co_return verdict;
    }

private:
    Verdict noteJob() {
        try {
            evaluate(plan_.expressions);
            plan_.request->render(errand_.scope, errand_.call, context_.tempDirectory());
        } catch (const Error& error) {
            return rejection(context_, answer_, Outcome::unknown,
                             concat("the job was submitted, but can't be polled: ", error.what()));
        }
        job_.deadline = Instant::now().plus(settings_.timeout);
        if (context_.options.resumable && !errand_.isTask) {
            job_.values = withoutSecrets(named_.toJson(), context_.session);
            if (job_.values.empty()) {
                context_.log("warning", concat("row ", errand_.rows.row, ": ", notKept));
            }
        }
        errand_.progress.jobChanged(job_);
        return std::nullopt;
    }

    void evaluate(const step::NamedExpressions& expressions) {
        for (const auto& [name, expression] : expressions) {
            try {
                named_.set(name, expression.evaluate(answer_));
            } catch (const Error& error) {
                throw Error(concat("the expression ", name, ": ", error.what()));
            }
        }
    }

    CallRules followUpRules(const step::RequestTemplate& request) const {
        return {.timeout = errand_.plan.step.timeout,
                .charset = errand_.plan.step.outputEncoding,
                .row = errand_.rows.row,
                .repeatable = isSafeToRepeat(request.method),
                .startsWork = false};
    }

    io::Task<Verdict> followUp(const step::RequestTemplate& request, const CallRules& rules) {
        try {
            request.render(errand_.scope, errand_.call, context_.tempDirectory());
        } catch (const Error& error) {
            co_return Failure{Kind::functional, Outcome::unknown, answer_.mask(error.what())};
        }
        co_return co_await send(context_, errand_.fiber, errand_.call, rules, answer_);
    }

    io::Task<Verdict> pollToEnd() {
        io::Loop& loop = errand_.fiber.loop;
        const double deadline = loop.now() + job_.deadline.secondsAfter(Instant::now());
        CallRules rules = followUpRules(*plan_.request);
        rules.repeatable = rules.toleratesStatus = true;
        rules.isParsed = errand_.plan.parsesOutput();
        std::string latest;
        // The last poll comes at the deadline, or after it, so that a job that has ended in time never times out.
        for (bool isLast = false; !isLast;) {
            const double interval = backedOff(settings_.backoff, settings_.interval, job_.polls + 1,
                                              settings_.maxInterval.value_or(settings_.timeout));
            const double left = deadline - loop.now();
            const double wait = std::max(std::min(interval, left), context_.session.configuration.host.minPollInterval);
            isLast = wait >= left;
            co_await io::sleep(errand_.fiber, wait, context_.cancelled);
            if (context_.cancelled) {
                break;
            }
            answer_.count = ++job_.polls;
            rules.timeout = std::min(errand_.plan.step.timeout, std::max(deadline - loop.now(), terminationGrace));
            Verdict verdict = co_await followUp(*plan_.request, rules);
            errand_.progress.jobChanged(job_);
            if (verdict && (verdict->kind == Kind::functional || verdict->effect != Failure::Effect::counts)) {
                // A resumed run that lacks its secret leaves the job to the next one.
                const bool staysPending = errand_.job != nullptr && verdict->effect != Failure::Effect::counts;
                verdict->outcome = staysPending ? Outcome::notSent : Outcome::unknown;
                co_return verdict;
            }
            if (verdict || isPassing(answer_.status())) {
                latest = verdict ? verdict->message : concat("the last poll answered ", answer_.status());
                if (!context_.cancelled) {
                    context_.log("warning",
                                 concat("row ", errand_.rows.row, ": poll ", job_.polls, " failed: ", latest));
                }
            } else if (hasEnded(verdict, latest)) {
                co_return verdict;
            }
        }
        co_return co_await giveUp(latest);
    }

    /// Judges a poll's answer.
    bool hasEnded(Verdict& verdict, std::string& latest) try {
        const std::optional<step::Expression>& success = errand_.plan.success;
        const step::Expression& decider = plan_.condition ? *plan_.condition : *success;
        if (decider.test(answer_) == plan_.condition.has_value()) {
            latest = "the last poll had " + decider.valuesRead(answer_);
            return false;
        }
        if (plan_.condition && !(success ? success->test(answer_) : answer_.response.isSuccess())) {
            // These say nothing about the job itself.
            const bool lostTrack = answer_.status() == 401 || answer_.status() == 403 || answer_.status() == 404;
            verdict =
                rejection(context_, answer_, lostTrack ? Outcome::unknown : Outcome::rejected,
                          concat(lostTrack ? "the job can't be polled" : "the job failed", ": the last poll answered ",
                                 answer_.status(), success ? " with " + success->valuesRead(answer_) : ""));
        }
        return true;
    } catch (const Error& error) {
        verdict = rejection(
            context_, answer_, Outcome::unknown,
            concat("a poll answered ", answer_.status(), ", and a condition can't be decided: ", error.what()));
        return true;
    }

    io::Task<Verdict> giveUp(const std::string& latest) {
        Failure failure{Kind::stopped, Outcome::unknown, "the run was cancelled while the job was running"};
        if (!context_.cancelled) {
            failure = {Kind::technical, Outcome::unknown,
                       concat("the job didn't end within ", settings_.timeout, " s (Polling.Timeout); ", latest),
                       Failure::Effect::timesOut};
        }
        if (plan_.termination) {
            io::Fiber& fiber = errand_.fiber;
            const double usualGrace = std::exchange(fiber.grace, terminationGrace);
            fiber.interrupted = false;
            CallRules rules = followUpRules(*plan_.termination);
            rules.urgent = true;
            const Verdict verdict = co_await followUp(*plan_.termination, rules);
            fiber.grace = usualGrace;
            const std::string result = !verdict ? concat("Termination answered ", answer_.status())
                                       : verdict->kind == Kind::stopped ? "Termination got no answer in time"
                                                                        : "Termination failed: " + verdict->message;
            append(failure.message, "; ", result);
            context_.log(verdict ? "error" : "info", concat("row ", errand_.rows.row, ": ", result));
        }
        co_return failure;
    }

    io::Task<Verdict> fetchResult() {
        Verdict verdict;
        try {
            evaluate(plan_.resultExpressions);
        } catch (const Error& error) {
            verdict = rejection(context_, answer_, Outcome::unknown, error.what());
        }
        if (!verdict) {
            CallRules rules = followUpRules(*plan_.result);
            rules.retries = &errand_.plan.step.errorHandling;
            rules.isParsed = errand_.plan.parsesOutput();
            verdict = co_await followUp(*plan_.result, rules);
        }
        if (verdict) {
            // As a plain reject, a replay would run the job again.
            verdict->outcome = Outcome::unknown;
            verdict->message.insert(0, "the job succeeded, but its Result wasn't fetched: ");
        }
        co_return verdict;
    }

    Errand& errand_;
    Context& context_;
    Answer& answer_;
    const step::Polling& settings_;
    const step::PollingPlan& plan_;
    templates::Values named_;
    Job job_;
    int64_t attempts_ = 0;
};

}  // namespace

io::Task<Verdict> awaitJob(Errand& errand) {
    errand.answer.attempts = 0;
    Poller poller(errand);
    co_return co_await poller.run();
}

}  // namespace epc::flow
