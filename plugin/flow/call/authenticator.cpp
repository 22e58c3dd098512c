#include "flow/call/authenticator.hpp"

#include <algorithm>

#include "flow/call/caller.hpp"
#include "support/digest.hpp"

namespace epc::flow {
namespace {

using Type = step::Auth::Type;

Failure unusable(std::string message, Failure::Effect effect) {
    return {Failure::Kind::technical, Outcome::notSent, std::move(message), effect};
}

std::string_view faultIn(std::string_view secret) {
    return secret.empty()                              ? "it is empty"
           : secret.size() > SecretMask::longestSecret ? "it is longer than 16 KiB"
           : !http::isHeaderValue(secret)              ? "it holds a line break or a control character"
                                                       : "";
}

/// RFC 6749, sections 2.3.1 and 4.4.
step::Call tokenRequest(Context& context, const step::Auth& auth, const std::string& secret, bool loginInBody) {
    step::Call call(context.tempDirectory());
    call.method = http::Method::post;
    call.url = http::Url::parse(auth.tokenUrl);
    call.openHeaders = "User-Agent: endpoint-connector\r\nAccept: application/json\r\n";
    call.bodyHeaders = "Content-Type: application/x-www-form-urlencoded\r\n";
    call.hasBody = true;
    call.body.append(
        concat("grant_type=client_credentials", auth.scope.empty() ? "" : "&scope=", http::percentEncoded(auth.scope)));
    const std::string id = http::percentEncoded(auth.clientId);
    if (loginInBody) {
        call.body.append(concat("&client_id=", id, "&client_secret=", http::percentEncoded(secret)));
    } else {
        const std::string login = toBase64(concat(id, ':', http::percentEncoded(secret)));
        context.session.secrets.add(login);
        call.headers = concat("Authorization: Basic ", login, "\r\n");
    }
    return call;
}

}  // namespace

Authenticator::Held& Authenticator::slotFor(http::Method method) {
    // Methods with one secret share one token.
    const auto& names = auth_->secret.byMethod;
    return held_[static_cast<size_t>(std::find(names.begin(), names.end(), auth_->secret[method]) - names.begin())];
}

Authenticator::Held Authenticator::current(http::Method method) {
    if (!auth_ || auth_->secret[method].empty()) {
        return none_;
    }
    const Held& held = slotFor(method);
    return held && loop_.now() < held->expiresAt ? held : nullptr;
}

Credential Authenticator::carrying(std::string_view token) const {
    if (usesQuery()) {
        return {.queryToken = std::string(token)};
    }
    const std::string_view scheme = auth_->type == Type::header  ? ""
                                    : auth_->type == Type::basic ? "Basic "
                                                                 : "Bearer ";
    return {concat(auth_->headerName(), ": ", scheme, token, "\r\n")};
}

Credential Authenticator::masked() const {
    return auth_ ? carrying(SecretMask::replacement) : Credential();
}

io::Task<Verdict> Authenticator::obtain(Context& context, io::Fiber& fiber, http::Method method, const bool& stop,
                                        Held& credential) {
    Verdict verdict;
    {
        const io::WaitList::Place place(queue_, fiber);
        while (!place.isFirst() && !stop) {
            co_await fiber.park();
        }
        credential = current(method);
        if (!credential && !stop) {
            verdict = co_await fetch(context, fiber, method);
            credential = slotFor(method);
        }
    }
    queue_.wakeFirst();
    co_return verdict;
}

io::Task<Verdict> Authenticator::fetch(Context& context, io::Fiber& fiber, http::Method method) {
    using State = Questions::Reply::State;
    constexpr double asLongAsItTakes = 1e9;
    const std::string question = json::Object().text("Kind", "secret").text("Name", auth_->secret[method]).str();
    const Questions::Reply reply = co_await context.questions.ask(fiber, question, asLongAsItTakes);
    if (reply.state == State::interrupted) {
        co_return context.stopped(Outcome::notSent);
    }
    const std::string_view fault = reply.state == State::answered ? faultIn(reply.text) : std::string_view(reply.text);
    if (reply.state != State::answered || !fault.empty()) {
        co_return unusable(concat("Endpoint.Auth.Secret: the secret can't be used: ", fault),
                           Failure::Effect::refusesRun);
    }
    context.session.secrets.add(reply.text);
    Held& slot = slotFor(method);
    if (auth_->type == Type::oauth2) {
        co_return co_await fetchToken(context, fiber, reply.text, slot);
    }
    const std::string token =
        auth_->type == Type::basic ? toBase64(concat(auth_->username, ':', reply.text)) : reply.text;
    context.session.secrets.add(token);
    slot = std::make_shared<Credential>(carrying(token));
    co_return std::nullopt;
}

io::Task<Verdict> Authenticator::fetchToken(Context& context, io::Fiber& fiber, const std::string& secret, Held& slot) {
    static const step::ErrorHandling onlyWhenThrottled;
    Answer answer = context.newAnswer();
    CallRules rules = context.rulesFor(context.plan().call());
    rules.retries = &onlyWhenThrottled;
    rules.repeatable = rules.isTokenRequest = rules.isParsed = true;
    rules.success = nullptr;
    rules.toleratesStatus = rules.startsWork = false;
    const double askedAt = loop_.now();
    Verdict verdict;
    // Every server must take the login as a header, but some take it only in the body.
    for (const bool inBody : {loginInBody_, !loginInBody_}) {
        const step::Call call = tokenRequest(context, *auth_, secret, inBody);
        verdict = co_await send(context, fiber, call, rules, answer);
        loginInBody_ = verdict ? loginInBody_ : inBody;
        if (!verdict || (verdict->status != 400 && verdict->status != 401)) {
            break;
        }
    }
    if (verdict && verdict->kind == Failure::Kind::stopped) {
        co_return context.stopped(Outcome::notSent);
    }
    if (verdict) {
        const bool isRefusal = verdict->status / 100 == 4 && verdict->status != 408 && verdict->status != 429;
        co_return unusable("no OAuth2 token: " + verdict->message,
                           isRefusal ? Failure::Effect::endsRun : Failure::Effect::counts);
    }
    try {
        const json::Value& granted = answer.payloadJson();
        const std::string token = granted["access_token"].isString() ? granted["access_token"].text() : "";
        if (const std::string_view fault = faultIn(token); !fault.empty()) {
            throw Error(concat("access_token is missing or can't be used: ", fault));
        }
        context.session.secrets.add(token, true);
        Credential credential = carrying(token);
        if (const auto lifetime = toNumber<double>(granted["expires_in"].text()); lifetime > 0) {
            constexpr double margin = 30;
            credential.expiresAt = askedAt + *lifetime - std::min(margin, *lifetime / 10);
        }
        slot = std::make_shared<Credential>(std::move(credential));
    } catch (const Error& error) {
        co_return unusable(concat("no OAuth2 token in the token server's answer: ", error.what()),
                           Failure::Effect::endsRun);
    }
    co_return std::nullopt;
}

bool Authenticator::discard(const Held& credential) {
    // A fixed secret is dropped too, so that the host is asked again in case it has a new one.
    std::replace(held_.begin(), held_.end(), credential, Held());
    return auth_ && auth_->type == Type::oauth2;
}

}  // namespace epc::flow
