// Where calls go, as the host has resolved it.
#pragma once

#include <array>

#include "http/options.hpp"
#include "step/step_settings.hpp"

namespace epc::step {

/// The names by which the host knows an endpoint's secrets, in the order of http::Method.
struct SecretNames {
    std::array<std::string, 5> byMethod;

    const std::string& operator[](http::Method method) const { return byMethod[static_cast<size_t>(method)]; }
};

struct Auth {
    enum class Type { bearer, query, basic, header, oauth2 };

    std::optional<Type> type;
    SecretNames secret;
    std::string username;
    std::string name;
    std::string tokenUrl;
    std::string clientId;
    std::string scope;

    /// The header that carries the credential; empty for a query token.
    std::string_view headerName() const;
};

struct Tls : http::TlsFiles {};

struct Endpoint {
    std::string url;
    ContentType contentType = ContentType::json;
    std::vector<Pair> headers;
    std::optional<Auth> auth;
    Tls tls;
    std::string proxy;
    std::string identity;
};

settings::Settings declare(SecretNames& names);
settings::Settings declare(Auth& auth);
settings::Settings declare(Tls& tls);
settings::Settings declare(Endpoint& endpoint);

/// Checks what depends on several keys, and gives the client's options. Throws ErrorAt.
http::Options clientOptions(const Endpoint& endpoint, const std::string& baseDirectory);

/// Throws ErrorAt.
http::Url parseUrlAt(const std::string& path, std::string_view text, std::string* userInfo = nullptr);

}  // namespace epc::step
