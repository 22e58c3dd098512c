#include "flow/call/caller.hpp"

#include <cmath>
#include <random>
#include <utility>

#include "flow/call/retry_policy.hpp"
#include "flow/output_row.hpp"

namespace epc::flow {
namespace {

using http::Method;
using Kind = Failure::Kind;

constexpr int mostRedirects = 10;

double chance() {
    thread_local std::minstd_rand engine(static_cast<uint32_t>(Instant::now().nanos));
    return std::uniform_real_distribution<double>()(engine);
}

std::optional<double> retryAfterOf(const http::Response& response) {
    const auto value = response.headers.find("Retry-After");
    return value ? parseRetryAfter(*value, response.date().value_or(Instant::now())) : std::nullopt;
}

/// The state of one call, over all its attempts.
class Caller {
public:
    Caller(Context& context, io::Fiber& fiber, const step::Call& call, const CallRules& rules, Answer& answer)
        : context_(context), session_(context.session), fiber_(fiber), call_(call), rules_(rules), answer_(answer) {
        answer.attempts = 0;
        answer.charset = rules.charset;
    }

    /// Makes one attempt, with its redirects. A failure that it returns leaves no answer to judge.
    io::Task<Verdict> attempt() {
        ++answer_.attempts;
        answer_.redirectedTo = seeOther_;
        unfollowed_.clear();
        setback_ = {.sent = false};
        double spent = 0;
        bool outlivedCredential = false;
        for (int redirects = 0;;) {
            const bool atHome = url().origin == (rules_.isTokenRequest ? call_.url.origin : session_.endpoint.origin);
            const bool authenticates = atHome && !rules_.isTokenRequest;
            Authenticator::Held credential = authenticates ? session_.authenticator.current(method()) : nullptr;
            if (authenticates && !credential) {
                Verdict verdict =
                    co_await session_.authenticator.obtain(context_, fiber_, method(), stop(), credential);
                if (verdict) {
                    co_return verdict;
                }
            }
            // After the credential, or the turns given out while a token is fetched would all go at once.
            if (!session_.throttle.isIdle() && !(rules_.urgent && context_.cancelled)) {
                co_await session_.throttle.admit(fiber_, url().origin, stop());
                const Authenticator::Held newer = authenticates ? session_.authenticator.current(method()) : nullptr;
                if (authenticates && !newer && !stop() && !std::exchange(outlivedCredential, true)) {
                    continue;
                }
                credential = newer ? newer : credential;
            }
            if (stop()) {
                co_return stoppedBeforeSending();
            }
            http::Request request = prepare(atHome, credential.get());
            request.spent = spent;

            answer_.reset();
            answer_.allowInMemory(context_.allowance());
            try {
                co_await session_.client.exchange(fiber_, request, answer_.response);
            } catch (const http::TransportError& error) {
                co_return unanswered(error);
            }
            hasLeft_ = true;
            if (answer_.status() == 401 && credential && session_.authenticator.discard(credential) &&
                !std::exchange(renewedToken_, true)) {
                continue;
            }
            if (!followRedirect(redirects)) {
                co_return std::nullopt;
            }
            spent += answer_.response.seconds;
        }
    }

    /// Returns why the answer is no success; nothing if it is one.
    std::optional<std::string> judge() {
        try {
            if (rules_.success != nullptr ? rules_.success->test(answer_) : answer_.response.isSuccess()) {
                return std::nullopt;
            }
            return rules_.success != nullptr ? ", and SuccessCondition is false: " + rules_.success->valuesRead(answer_)
                                             : "";
        } catch (const Error& error) {
            return concat(", and SuccessCondition can't be decided: ", error.what());
        }
    }

    Failure refusal(const std::string& judgement) {
        setback_ = {answer_.status(), true, retryAfterOf(answer_.response)};
        doubtful_ = doubtful_ || (changesThings() && setback_.leavesDoubt());
        const double longestPause = context_.plan().step().errorHandling.functional.maxDelay / 1000;
        if (setback_.retryAfter && *setback_.retryAfter <= longestPause && !answer_.response.isSuccess()) {
            session_.throttle.pause(url().origin, *setback_.retryAfter);
        }
        const std::string body = answer_.summary();
        const bool showsBody = !body.empty() && unfollowed_.empty() && !answer_.response.isSuccess();
        return {Kind::functional, Outcome::rejected,
                concat(describe(method(), url()), " answered ", answer_.status(), unfollowed_, judgement,
                       showsBody ? (judgement.empty() ? ": " : "; the body: ") : "", showsBody ? body : "")};
    }

    /// The wait before the next attempt, if there is to be one.
    std::optional<double> retryDelay(Failure& failure) {
        if (rules_.retries == nullptr || failure.kind == Kind::stopped || failure.effect != Failure::Effect::counts) {
            return std::nullopt;
        }
        int64_t& retries = retries_[setback_.status == 0 ? 0 : 1];
        const RetryDecision decision = decideRetry(*rules_.retries, setback_, isRepeatable(), retries, chance());
        if (decision.action == RetryDecision::Action::askedToWaitTooLong) {
            append(failure.message, "; the server asks for a wait of ", decision.seconds,
                   " s (Retry-After), which is past MaxDelay");
        }
        if (decision.action != RetryDecision::Action::retry) {
            return std::nullopt;
        }
        context_.log("warning",
                     concat(rules_.row > 0 ? concat("row ", rules_.row, ": ") : "", failure.message, "; retry ",
                            ++retries, " of ", decision.allowed, " in ", std::llround(decision.seconds * 1000), " ms"));
        retried_ = failure.message;
        return decision.seconds;
    }

    Verdict conclude(Failure failure) {
        if (failure.kind == Kind::functional && rules_.toleratesStatus && !answer_.response.isSuccess()) {
            return std::nullopt;
        }
        if (doubtful_) {
            failure.outcome = Outcome::unknown;

            failure.message += "; the server may have acted on it";
        }
        if (answer_.attempts > 1 && failure.kind != Kind::stopped) {
            append(failure.message, " (", answer_.attempts, " attempts)");
        }
        if (failure.kind == Kind::functional) {
            return rejection(context_, answer_, failure.outcome, failure.message);
        }
        failure.message = session_.secrets(failure.message);
        return failure;
    }

    const bool& stop() const {
        return rules_.urgent                    ? fiber_.interrupted
               : rules_.startsWork && !hasLeft_ ? context_.stopping
                                                : context_.cancelled;
    }

private:
    Method method() const { return seeOther_ ? Method::get : call_.method; }
    const http::Url& url() const { return answer_.redirectedTo ? *answer_.redirectedTo : call_.url; }
    bool changesThings() const { return method() != Method::get; }
    bool isRepeatable() const { return rules_.repeatable || !changesThings(); }

    http::Request prepare(bool atHome, const Credential* credential) {
        const bool hasBody = call_.hasBody && !seeOther_;
        constexpr size_t usualHeaders = 500;
        headers_.clear();
        headers_.reserve(usualHeaders);
        append(headers_, call_.openHeaders, hasBody ? call_.bodyHeaders : "");
        if (atHome) {
            static const Credential none;
            appendHomeHeaders(headers_, context_, call_, rules_, credential != nullptr ? *credential : none);
        }
        // A link that the server made may hold a secret, even one that leads elsewhere.
        const bool hasToken = credential != nullptr && !credential->queryToken.empty();
        const bool wouldLeak = !atHome && session_.secrets(url().target) != url().target;
        if (hasToken || wouldLeak) {
            amended_ = url();
            amended_.removeParameter(Credential::queryName);
            if (hasToken) {
                amended_.addParameter(Credential::queryName, credential->queryToken);
            } else {
                amended_.target = session_.secrets(amended_.target);
            }
        }
        const step::Limits& limits = context_.limits();
        const bool parseLimitHolds = rules_.isParsed && limits.parsedBytes < limits.responseBytes;
        return {method(),
                hasToken || wouldLeak ? amended_ : url(),
                headers_,
                hasBody ? &call_.body : nullptr,
                isRepeatable(),
                rules_.timeout,
                static_cast<uint64_t>(parseLimitHolds ? limits.parsedBytes : limits.responseBytes),
                parseLimitHolds ? "MaxParsedBytes" : "MaxResponseBytes"};
    }

    Failure stoppedBeforeSending() const {
        return context_.stopped(Outcome::notSent, !retried_.empty()       ? "before a retry of: " + retried_
                                                  : hasLeft_ || doubtful_ ? "while this was under way"
                                                                          : "");
    }

    Failure unanswered(const http::TransportError& error) {
        setback_.sent = error.sent;
        hasLeft_ = hasLeft_ || error.sent;
        doubtful_ = doubtful_ || (changesThings() && error.sent);
        if (error.cause == http::TransportError::Cause::interrupted) {
            return error.sent ? context_.stopped(Outcome::notSent, "while this was under way") : stoppedBeforeSending();
        }
        return {Kind::technical, error.sent ? Outcome::rejected : Outcome::notSent,
                concat(describe(method(), url()), ": ", error.what(),
                       error.status > 0 ? concat("; its status was ", error.status) : "")};
    }

    /// Returns whether there is a new URL to ask.
    bool followRedirect(int& redirects) {
        const int status = answer_.status();
        if (status / 100 != 3) {
            return false;
        }
        // Both say "done, and the result is over there", as some servers mean a 302.
        const bool mayBeDone = changesThings() && (status == 303 || (status == 302 && !rules_.repeatable));
        doubtful_ = doubtful_ || mayBeDone;
        const auto location = answer_.response.headers.find("Location");
        if (!location) {
            return false;
        }
        const auto refuse = [&](std::string_view cause) {
            unfollowed_ =
                concat(", a redirect to ", excerpt(session_.secrets(*location), 200), " that isn't followed: ", cause);
            return false;
        };
        http::Url target;
        try {
            target = url().resolve(*location);
        } catch (const Error& error) {
            return refuse(error.what());
        }
        const Redirect action = decideRedirect(status, method(), url().origin, target.origin);
        if (action == Redirect::none) {
            return false;
        }
        if (action == Redirect::refuse) {
            return refuse(url().origin.secure && !target.origin.secure
                              ? "it leads from https to http"
                              : concat("a ", nameOf(method()), " follows only 303, and 307 or 308 within its origin"));
        }
        if (++redirects > mostRedirects) {
            return refuse(concat("there have been ", mostRedirects, " already"));
        }
        if (action == Redirect::switchToGet) {
            seeOther_ = target;
        }
        answer_.redirectedTo = std::move(target);
        return true;
    }

    Context& context_;
    Session& session_;
    io::Fiber& fiber_;
    const step::Call& call_;
    const CallRules& rules_;
    Answer& answer_;

    /// After a 303 the call itself is done, and only this GET is ever repeated.
    std::optional<http::Url> seeOther_;
    std::string headers_;
    http::Url amended_;
    std::string unfollowed_;
    /// Why the latest attempt was to be repeated.
    std::string retried_;
    Setback setback_;
    int64_t retries_[2] = {};
    bool hasLeft_ = false;
    bool doubtful_ = rules_.doubtful;
    bool renewedToken_ = false;
};

}  // namespace

io::Task<Verdict> send(Context& context, io::Fiber& fiber, const step::Call& call, const CallRules& rules,
                       Answer& answer) {
    Caller caller(context, fiber, call, rules, answer);
    while (true) {
        Verdict verdict = co_await caller.attempt();
        if (!verdict) {
            const std::optional<std::string> judgement = caller.judge();
            if (!judgement) {
                co_return std::nullopt;
            }
            verdict = caller.refusal(*judgement);
        }
        const std::optional<double> delay = caller.retryDelay(*verdict);
        if (!delay) {
            co_return caller.conclude(std::move(*verdict));
        }
        // After a stop, the next attempt ends before it sends.
        co_await io::sleep(fiber, *delay, caller.stop());
    }
}

void appendHomeHeaders(std::string& out, const Context& context, const step::Call& call, const CallRules& rules,
                       const Credential& credential) {
    append(out, call.headers, credential.headerLine);
    if (!rules.isTokenRequest || call.url.origin == context.session.endpoint.origin) {
        out += context.taskRunHeader;
    }
    if (!rules.keyHeader.empty() && !rules.key.empty()) {
        append(out, rules.keyHeader, ": ", rules.key, "\r\n");
    }
}

std::string describe(Method method, const http::Url& url) {
    return concat(nameOf(method), ' ', url.withoutQuery());
}

Failure rejection(Context& context, Answer& answer, Outcome outcome, const std::string& message) {
    return {Kind::functional,        outcome,         context.session.secrets(message),
            Failure::Effect::counts, answer.status(), rejectedResponse(context, answer)};
}

}  // namespace epc::flow
