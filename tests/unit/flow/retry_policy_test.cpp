#include "flow/call/retry_policy.hpp"

#include <catch2/catch.hpp>

using namespace epc;
using namespace epc::flow;
using Action = RetryDecision::Action;
using step::Backoff;

TEST_CASE("what is retried, given retries") {
    constexpr bool safe = true;
    constexpr bool unsafe = false;
    const auto [setback, repeatable, retried] = GENERATE_COPY(table<Setback, bool, bool>({
        {{0, false}, unsafe, true},
        {{0, true}, unsafe, false},
        {{0, true}, safe, true},
        {{400}, safe, false},
        {{404}, safe, false},
        {{200}, safe, false},
        {{408}, unsafe, true},
        {{429}, unsafe, true},
        {{503}, unsafe, true},
        {{500}, unsafe, false},
        {{502}, unsafe, false},
        {{504}, unsafe, false},
        {{500}, safe, true},
        {{502}, safe, true},
        {{504}, safe, true},
    }));
    CAPTURE(setback.status, setback.sent, repeatable);
    step::ErrorHandling handling;
    handling.functional.retryNumber = handling.technical.retryNumber = 2;
    CHECK((decideRetry(handling, setback, repeatable, 1, 0).action == Action::retry) == retried);
    CHECK(decideRetry(handling, setback, repeatable, 2, 0).action == Action::giveUp);
}

TEST_CASE("by default only a 429 is retried, five times") {
    const auto [status, retries, action] = GENERATE(table<int, int, Action>({{429, 0, Action::retry},
                                                                             {429, 4, Action::retry},
                                                                             {429, 5, Action::giveUp},
                                                                             {503, 0, Action::giveUp},
                                                                             {0, 0, Action::giveUp}}));
    CHECK(decideRetry({}, {status}, true, retries, 0).action == action);
}

TEST_CASE("RetryOn replaces the statuses, but never resends a POST of unknown fate") {
    step::ErrorHandling handling;
    handling.functional.retryNumber = 1;
    handling.functional.retryOn = {{409, 500, 502}};
    const auto [status, action] = GENERATE(
        table<int, Action>({{409, Action::retry}, {500, Action::retry}, {502, Action::giveUp}, {429, Action::giveUp}}));
    CHECK(decideRetry(handling, {status}, false, 0, 0).action == action);
}

TEST_CASE("RetryOn alone leaves a 429 its five retries") {
    step::ErrorHandling handling;
    handling.functional.retryOn = {{500}};
    CHECK(decideRetry(handling, {429}, false, 4, 0).action == Action::retry);
}

TEST_CASE("delays grow by their logic, up to the longest") {
    const auto [logic, count, seconds] = GENERATE(table<Backoff, int64_t, double>({
        {Backoff::fixed, 1, 2},
        {Backoff::fixed, 9, 2},
        {Backoff::linear, 1, 2},
        {Backoff::linear, 3, 6},
        {Backoff::linear, 99, 60},
        {Backoff::exponential, 1, 2},
        {Backoff::exponential, 4, 16},
        {Backoff::exponential, 1'000'000, 60},
    }));
    CHECK(backedOff(logic, 2, count, 60) == seconds);
    CHECK(backedOff(logic, 0, count, 60) == 0);
}

TEST_CASE("the delay with Retry-After and jitter") {
    const auto [asked, jitter, chance, action, seconds] = GENERATE(table<double, bool, double, Action, double>({
        {0, false, 1, Action::retry, 1},
        {7, false, 0, Action::retry, 7},
        {300, false, 0, Action::retry, 300},
        {301, false, 0, Action::askedToWaitTooLong, 301},
        {0, true, 0, Action::retry, 1},
        {0, true, 1, Action::retry, 0.5},
        {0.9, true, 1, Action::retry, 0.9},
    }));
    step::ErrorHandling handling;
    handling.functional.jitter = jitter;
    CHECK(decideRetry(handling, {429, true, asked}, false, 0, chance) == RetryDecision{action, seconds, 5});
}

TEST_CASE("Retry-After is seconds or a date, and junk is ignored") {
    const auto [value, seconds] = GENERATE(table<const char*, double>({
        {"120", 120},
        {"0", 0},
        {"1.5", 1.5},
        {"Sun, 06 Nov 1994 08:50:00 GMT", 60},
        {"Sun, 06 Nov 1994 08:00:00 GMT", 0},
        {"", -1},
        {"-5", -1},
        {"1e9", -1},
        {"5 s", -1},
        {"1.2.3", -1},
        {"nan", -1},
    }));
    CHECK(parseRetryAfter(value, *parseIso("1994-11-06T08:49:00Z")).value_or(-1) == seconds);
}

TEST_CASE("no redirect leads from https to http") {
    const http::Origin secure{true, "example.test", 443};
    const http::Origin plain{false, "example.test", 80};
    const int status = GENERATE(301, 302, 303, 307, 308);
    CHECK(decideRedirect(status, GENERATE(http::Method::get, http::Method::post), secure, plain) == Redirect::refuse);
    CHECK(decideRedirect(status, http::Method::get, plain, secure) == Redirect::repeat);
    CHECK(decideRedirect(304, http::Method::get, plain, plain) == Redirect::none);
}
