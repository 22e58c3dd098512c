#include "flow/context.hpp"

#include "flow/load/work.hpp"
#include "support/digest.hpp"

namespace epc::flow {
namespace {

http::Options clientOptions(const step::Configuration& configuration, SecretMask& secrets) {
    http::Options options = step::clientOptions(configuration.endpoint, configuration.host.baseDirectory);
    options.headerLimit = static_cast<size_t>(configuration.host.limits.headerBytes);
    if (configuration.host.virtualTime && !options.home.isLoopback()) {
        throw ErrorAt("Host.VirtualTime", "is only for an endpoint on loopback, since it would flood a real server");
    }
    if (options.proxy && !options.proxy->credentials.empty()) {
        const std::string& login = options.proxy->credentials;
        secrets.add(toBase64(login));
        secrets.add(login.substr(login.find(':') + 1));
    }
    return options;
}

/// Some put a credential into the URL or a header, and not into Auth. It is masked all the same.
void noteInlineCredentials(const http::Url& url, const std::vector<step::Pair>& headers, SecretMask& secrets) {
    const std::string prefix = concat(Credential::queryName, '=');
    for (const std::string_view pair : split(std::string_view(url.target).substr(url.target.find('?') + 1), '&')) {
        secrets.add(pair.starts_with(prefix) ? pair.substr(prefix.size()) : "");
    }
    for (const step::Pair& header : headers) {
        const std::string value = header.value->text();
        if (equalsIgnoringCase(header.key, "Authorization") && header.value->isString() &&
            value.find('$') == std::string::npos) {
            secrets.add(value.substr(value.rfind(' ') + 1));
        }
    }
}

}  // namespace

Workbench::Workbench(std::string_view tempDirectory) : outbox(tempDirectory) {}

Workbench::~Workbench() = default;

Session::Session(io::Loop& loop, step::Configuration given)
    : loop(loop),
      configuration(std::move(given)),
      endpoint(step::parseUrlAt("Endpoint.Url", configuration.endpoint.url)),
      plan(std::make_unique<step::Plan>(configuration, nullptr)),
      client(loop, clientOptions(configuration, secrets)),
      throttle(loop, plan->step().rateLimit),
      authenticator(loop, configuration.endpoint.auth),
      bench(configuration.host.tempDirectory) {
    noteInlineCredentials(endpoint, configuration.endpoint.headers, secrets);
    noteInlineCredentials(endpoint, plan->step().headers, secrets);
    const step::Input& input = configuration.input;
    if (!input.schema->isNull()) {
        schema.emplace(*input.schema, "Input.Schema",
                       rows::TextFormat{input.textCells, input.decimal, input.dateFormat},
                       configuration.host.limits.maxDepth());
    }
}

const step::Plan& Session::planFor(const json::Value& parameters) {
    if (!plan->fits(parameters)) {
        bench.body.reset();
        plan = std::make_unique<step::Plan>(configuration, &parameters);
    }
    return *plan;
}

Context::Context(Session& session, std::string_view message)
    : session(session),
      options(session.bench.runOptions.read(message)),
      parameters(session.planFor(*options.parameters).parameters.resolve(*options.parameters, options.spareParameters)),
      outbox(session.bench.outbox),
      questions(outbox, session.lastQuestion) {
    if (!options.taskRunId.empty()) {
        taskRunHeader = concat("int-parent-taskrun-id: ", options.taskRunId, "\r\n");
    }
    outbox.restart(static_cast<uint64_t>(options.firstRow) - 1);
}

const std::string& Context::operationId() const {
    if (options.operationId.empty()) {
        options.operationId = randomUuid();
    }
    return options.operationId;
}

CallRules Context::rulesFor(const step::CallPlan& call) const {
    return {.retries = &call.step.errorHandling,
            .success = call.success ? &*call.success : nullptr,
            .timeout = call.step.timeout,
            .charset = call.step.outputEncoding,
            .keyHeader = call.step.idempotencyHeader,
            .repeatable = call.isRepeatable(),
            .isParsed = call.parsesOutput(),
            .toleratesStatus = !call.step.throwOnNonSuccess};
}

std::string Context::identityOf(const http::Url& url) const {
    const std::string& identity = session.configuration.endpoint.identity;
    return identity.empty() ? url.str() : identity + url.target;
}

void Context::log(std::string_view level, std::string_view message) {
    outbox.log(level, session.secrets(message));
}

void Context::stop() {
    stopping = true;
    session.loop.wakeAll();
}

Failure Context::stopped(Outcome outcome, std::string_view when) const {
    return {Failure::Kind::stopped, outcome,
            concat(cancelled ? "the run was cancelled " : "the run had failed ", !when.empty() ? when
                                                                                 : outcome == Outcome::notSent
                                                                                     ? "before this was sent"
                                                                                     : "while this was under way")};
}

}  // namespace epc::flow
