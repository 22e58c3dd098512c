#include "flow/call/retry_policy.hpp"

#include <algorithm>
#include <cmath>

namespace epc::flow {
namespace {

constexpr int64_t retriesWhenThrottled = 5;

bool isRetried(const step::FunctionalRetries& policy, int status, bool repeatable) {
    if (policy.retryOn && (status != 429 || policy.retryNumber)) {
        return std::find(policy.retryOn->begin(), policy.retryOn->end(), status) != policy.retryOn->end();
    }
    return status == 408 || status == 429 || status == 503 || (repeatable && status / 100 == 5);
}

}  // namespace

RetryDecision decideRetry(const step::ErrorHandling& handling, const Setback& setback, bool repeatable, int64_t retries,
                          double chance) {
    const bool answered = setback.status != 0;
    const step::Retries& policy = answered ? handling.functional : handling.technical;
    const int64_t allowed = policy.retryNumber.value_or(setback.status == 429 ? retriesWhenThrottled : 0);
    if (retries >= allowed || (setback.leavesDoubt() && !repeatable) ||
        (answered && !isRetried(handling.functional, setback.status, repeatable))) {
        return {};
    }
    const double longest = policy.maxDelay / 1000;
    const double asked = setback.retryAfter.value_or(0);
    if (asked > longest) {
        return {RetryDecision::Action::askedToWaitTooLong, asked, allowed};
    }
    const double own = backedOff(policy.retryLogic, policy.retryDelay / 1000, retries + 1, longest);
    return {RetryDecision::Action::retry, std::max(asked, policy.jitter ? own * (1 - chance / 2) : own), allowed};
}

double backedOff(step::Backoff logic, double first, int64_t count, double longest) {
    constexpr int64_t doublingsPastAnyLimit = 100;
    const double factor = logic == step::Backoff::fixed    ? 1
                          : logic == step::Backoff::linear ? static_cast<double>(count)
                                                           : std::exp2(std::min(count - 1, doublingsPastAnyLimit));
    return std::min(first * factor, longest);
}

std::optional<double> parseRetryAfter(std::string_view value, Instant now) {
    if (!value.empty() && isDigit(value.front())) {
        return value.find_first_not_of("0123456789.") == std::string_view::npos ? toNumber<double>(value)
                                                                                : std::nullopt;
    }
    const auto date = parseHttpDate(value);
    return date ? std::optional(std::max(0.0, date->secondsAfter(now))) : std::nullopt;
}

Redirect decideRedirect(int status, http::Method method, const http::Origin& from, const http::Origin& to) {
    const bool keepsMethod = status == 307 || status == 308;
    if (!keepsMethod && (status < 301 || status > 303)) {
        return Redirect::none;
    }
    if (from.secure && !to.secure) {
        return Redirect::refuse;
    }
    if (method == http::Method::get || (keepsMethod && from == to)) {
        return Redirect::repeat;
    }
    return status == 303 ? Redirect::switchToGet : Redirect::refuse;
}

}  // namespace epc::flow
