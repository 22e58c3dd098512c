// Whether and when a failed attempt is repeated, and where a redirect leads. All of it is pure.
#pragma once

#include "step/step_settings.hpp"
#include "support/instant.hpp"

namespace epc::flow {

/// A failed attempt.
struct Setback {
    /// 0 if no complete answer came.
    int status = 0;
    /// Whether any of the request left.
    bool sent = true;
    /// The seconds that the server asked us to wait.
    std::optional<double> retryAfter;

    /// Whether the server may have acted on the request without our knowing.
    bool leavesDoubt() const { return status == 0 ? sent : status == 502 || status == 504; }
};

struct RetryDecision {
    enum class Action { giveUp, retry, askedToWaitTooLong };

    Action action = Action::giveUp;
    double seconds = 0;
    /// How many retries the policy allows in all.
    int64_t allowed = 0;

    bool operator==(const RetryDecision&) const = default;
};

/// `retries` are those of this setback's kind so far. `chance`, from 0 to 1, is for jitter.
RetryDecision decideRetry(const step::ErrorHandling& handling, const Setback& setback, bool repeatable, int64_t retries,
                          double chance);

/// The wait before try number `count`, from 1.
double backedOff(step::Backoff logic, double first, int64_t count, double longest);

/// Seconds, or a date, which counts from `now`. Nothing for junk.
std::optional<double> parseRetryAfter(std::string_view value, Instant now);

enum class Redirect { none, repeat, switchToGet, refuse };

/// What to do about a status that came with a Location.
Redirect decideRedirect(int status, http::Method method, const http::Origin& from, const http::Origin& to);

}  // namespace epc::flow
