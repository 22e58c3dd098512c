#pragma once

#include "flow/call/answer.hpp"
#include "flow/call/authenticator.hpp"
#include "flow/call/throttle.hpp"
#include "flow/events/questions.hpp"
#include "flow/workbench.hpp"
#include "http/client.hpp"
#include "rows/schema.hpp"
#include "step/plan.hpp"

namespace epc::flow {

/// What a configured handle keeps from run to run. Throws ErrorAt.
struct Session {
    Session(io::Loop& loop, step::Configuration given);

    /// The plan for a run with these parameters.
    const step::Plan& planFor(const json::Value& parameters);

    io::Loop& loop;
    const step::Configuration configuration;
    const http::Url endpoint;
    std::unique_ptr<step::Plan> plan;
    std::optional<rows::Schema> schema;
    SecretMask secrets;
    http::Client client;
    Throttle throttle;
    Authenticator authenticator;
    uint64_t lastQuestion = 0;
    Workbench bench;
};

/// How one call is made and judged.
struct CallRules {
    /// Null: never retry.
    const step::ErrorHandling* retries = nullptr;
    /// Null: any 2xx.
    const step::Expression* success = nullptr;
    double timeout = 0;
    std::string_view charset;
    std::string_view keyHeader;
    std::string_view key;
    /// For messages.
    uint64_t row = 0;
    bool repeatable = false;
    /// Whether the body will be parsed, which has a lower limit.
    bool isParsed = false;
    /// A failing status is no failure.
    bool toleratesStatus = false;
    /// The call isn't made once the run has failed. Others finish what is under way, and stop only for a cancel.
    bool startsWork = true;
    /// An earlier run may have sent it.
    bool doubtful = false;
    /// It is made even after a cancel, and at once.
    bool urgent = false;
    /// It carries no credential of the endpoint's, and its own headers go to its own origin.
    bool isTokenRequest = false;
};

/// What all the flows of one run share. Throws ErrorAt.
struct Context {
    /// Takes epc_start's message.
    Context(Session& session, std::string_view message);

    const step::Plan& plan() const { return *session.plan; }
    const step::Limits& limits() const { return session.configuration.host.limits; }
    std::string_view tempDirectory() const { return session.configuration.host.tempDirectory; }

    /// What each call in flight may hold in memory of its answer, and of its output. Answers come one after another,
    /// and a file for each would cost more than the rest of the call.
    size_t allowance() const {
        constexpr size_t forAllCalls = 4 << 20;
        return forAllCalls / static_cast<size_t>(plan().step().concurrency);
    }

    /// With no row yet.
    templates::Scope scope() const { return {.parameters = &parameters, .variables = &plan().variables}; }
    Answer newAnswer() const { return {session.configuration.host, session.secrets}; }
    CallRules rulesFor(const step::CallPlan& call) const;
    /// The one that the run was given, or else a new one.
    const std::string& operationId() const;
    /// The endpoint's URL as checkpoints know it.
    std::string identityOf(const http::Url& url) const;

    /// Secrets in the message are masked.
    void log(std::string_view level, std::string_view message);
    /// Starts no more work.
    void stop();
    /// `when` completes "the run was cancelled", if the outcome doesn't say enough.
    Failure stopped(Outcome outcome, std::string_view when = {}) const;

    Session& session;
    step::RunOptions& options;
    templates::Values parameters;
    Outbox& outbox;
    Questions questions;
    std::string taskRunHeader;
    bool stopping = false;
    bool cancelled = false;
    /// Answers that were delivered, but not in the format asked for.
    uint64_t flawedAnswers = 0;
};

}  // namespace epc::flow
