#pragma once

#include <array>
#include <memory>

#include "flow/failure.hpp"
#include "io/waiting.hpp"
#include "step/endpoint_settings.hpp"

namespace epc::flow {

struct Context;

/// What a request carries to prove who sends it.
struct Credential {
    static constexpr std::string_view queryName = "access_token";

    std::string headerLine;
    std::string queryToken;
    /// On the loop's waiting clock.
    double expiresAt = 1e300;
};

/// Gets an endpoint's secrets from the host and its tokens from the token server, and keeps them for the handle.
class Authenticator {
public:
    using Held = std::shared_ptr<const Credential>;

    Authenticator(io::Loop& loop, const std::optional<step::Auth>& auth) : loop_(loop), auth_(auth) {}

    /// Null if the credential must first be obtained.
    Held current(http::Method method);
    /// One fiber does the work, and the others wait for it. Gives nothing if `stop` is set.
    io::Task<Verdict> obtain(Context& context, io::Fiber& fiber, http::Method method, const bool& stop,
                             Held& credential);
    /// The server answered 401 to this credential. Returns whether another is worth trying.
    bool discard(const Held& credential);

    /// The credential as a dry run shows it.
    Credential masked() const;
    bool usesQuery() const { return auth_ && auth_->type == step::Auth::Type::query; }

private:
    Held& slotFor(http::Method method);
    Credential carrying(std::string_view token) const;
    io::Task<Verdict> fetch(Context& context, io::Fiber& fiber, http::Method method);
    io::Task<Verdict> fetchToken(Context& context, io::Fiber& fiber, const std::string& secret, Held& slot);

    io::Loop& loop_;
    const std::optional<step::Auth>& auth_;
    const Held none_ = std::make_shared<Credential>();
    std::array<Held, 5> held_;
    io::WaitList queue_;
    bool loginInBody_ = false;
};

}  // namespace epc::flow
