// The one path that every request takes: throttle, credential, exchange, redirects, judgement, retries.
#pragma once

#include "flow/context.hpp"

namespace epc::flow {

/// Leaves the last response in `answer`, whose scope must be set if the rules have a success condition.
io::Task<Verdict> send(Context& context, io::Fiber& fiber, const step::Call& call, const CallRules& rules,
                       Answer& answer);

/// The header lines of a call to the endpoint's origin, short of Host and Content-Length.
void appendHomeHeaders(std::string& out, const Context& context, const step::Call& call, const CallRules& rules,
                       const Credential& credential);

/// "GET https://host/path", for messages.
std::string describe(http::Method method, const http::Url& url);

/// A functional failure for this answer. It masks and cuts the answer's body.
Failure rejection(Context& context, Answer& answer, Outcome outcome, const std::string& message);

}  // namespace epc::flow
