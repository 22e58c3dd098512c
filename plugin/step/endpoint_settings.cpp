#include "step/endpoint_settings.hpp"

#include <filesystem>

namespace epc::step {

using namespace settings;

namespace {

Binding secretNames(SecretNames& member) {
    return {[&member](const json::Value& value, const std::string& path) {
                if (value.isString()) {
                    member.byMethod.fill(value.text());
                } else {
                    read(declare(member), value, path);
                }
            },
            [&member](bool) {
                return json::Object().raw(
                    "anyOf",
                    json::Array().raw(typed({"string"}, false).str()).raw(schema(declare(member)).str()).str());
            }};
}

void checkAuth(const Auth& auth) {
    const auto belongsTo = [&](Auth::Type type, std::string_view typeName, std::string_view key,
                               const std::string& value, Presence presence) {
        if (auth.type == type ? presence == required && value.empty() : !value.empty()) {
            throw ErrorAt(concat("Endpoint.Auth.", key),
                          concat(value.empty() ? "is needed" : "is only", " for Type ", typeName));
        }
    };
    belongsTo(Auth::Type::basic, "basic", "Username", auth.username, optional);
    belongsTo(Auth::Type::header, "header", "Name", auth.name, required);
    belongsTo(Auth::Type::oauth2, "oauth2", "TokenUrl", auth.tokenUrl, required);
    belongsTo(Auth::Type::oauth2, "oauth2", "ClientId", auth.clientId, required);
    belongsTo(Auth::Type::oauth2, "oauth2", "Scope", auth.scope, optional);
    if (auth.type == Auth::Type::header && !http::isHeaderName(auth.name)) {
        throw ErrorAt("Endpoint.Auth.Name", "isn't a header's name");
    }
    if (auth.username.find(':') != std::string::npos) {
        throw ErrorAt("Endpoint.Auth.Username", "can't hold a colon");
    }
}

}  // namespace

std::string_view Auth::headerName() const {
    return type == Type::query ? "" : type == Type::header ? std::string_view(name) : "Authorization";
}

Settings declare(SecretNames& names) {
    return {
        {"post", text(names.byMethod[0]), "The secret for POST."},
        {"get", text(names.byMethod[1]), "The secret for GET."},
        {"put", text(names.byMethod[2]), "The secret for PUT."},
        {"patch", text(names.byMethod[3]), "The secret for PATCH."},
        {"delete", text(names.byMethod[4]), "The secret for DELETE."},
    };
}

Settings declare(Auth& auth) {
    return {
        {"Type", choice(auth.type, {"bearer", "query", "basic", "header", "oauth2"}),
         "How the secret is sent. query is ?access_token=, and oauth2 the client credentials grant.", required},
        {"Secret", secretNames(auth.secret), "The name that the host resolves, or an object of names by method.",
         required},
        {"Username", text(auth.username), "basic: the user's name."},
        {"Name", text(auth.name), "header: the header's name."},
        {"TokenUrl", text(auth.tokenUrl), "oauth2: where tokens come from."},
        {"ClientId", text(auth.clientId), "oauth2: the client's ID."},
        {"Scope", text(auth.scope), "oauth2: the scope to ask for."},
    };
}

Settings declare(Tls& tls) {
    return {
        {"CaFile", text(tls.caFile), "PEM certificates to trust for this endpoint, in place of the system's."},
        {"CertFile", text(tls.certFile), "The client's PEM certificate, with its chain."},
        {"KeyFile", text(tls.keyFile), "Its PEM key, with no passphrase. Unset: in CertFile."},
    };
}

Settings declare(Endpoint& endpoint) {
    return {
        {"Url", text(endpoint.url), "The http or https URL.", required},
        {"ContentType", choice(endpoint.contentType, {"json", "xml"}, true), "The format of request bodies."},
        {"Headers", objects(endpoint.headers), "Headers for each request to this origin."},
        {"Auth", object(endpoint.auth), "The credential."},
        {"Tls", object(endpoint.tls), "Certificates. The chain and the host name are always verified."},
        {"Proxy", text(endpoint.proxy), "An HTTP proxy's URL, which may hold user:password@."},
        {"Identity", text(endpoint.identity),
         "What checkpoints are bound to in place of the URL's origin, for a server whose port changes."},
    };
}

http::Url parseUrlAt(const std::string& path, std::string_view text, std::string* userInfo) try {
    return http::Url::parse(text, userInfo);
} catch (const Error& error) {
    throw ErrorAt(path, error.what());
}

http::Options clientOptions(const Endpoint& endpoint, const std::string& baseDirectory) {
    http::Options options{parseUrlAt("Endpoint.Url", endpoint.url).origin};
    const auto located = [&](const std::string& file) {
        return file.empty() ? file : (std::filesystem::path(baseDirectory) / file).string();
    };
    options.tls = {located(endpoint.tls.caFile), located(endpoint.tls.certFile), located(endpoint.tls.keyFile)};
    if (options.tls.certFile.empty() && !options.tls.keyFile.empty()) {
        throw ErrorAt("Endpoint.Tls.CertFile", "is needed with KeyFile");
    }
    if (endpoint.auth) {
        checkAuth(*endpoint.auth);
        if (endpoint.auth->type == Auth::Type::oauth2) {
            options.tokenServer = parseUrlAt("Endpoint.Auth.TokenUrl", endpoint.auth->tokenUrl).origin;
        }
    }
    if (!endpoint.proxy.empty()) {
        http::Proxy& proxy = options.proxy.emplace();
        proxy.origin = parseUrlAt("Endpoint.Proxy", endpoint.proxy, &proxy.credentials).origin;
        if (proxy.origin.secure) {
            throw ErrorAt("Endpoint.Proxy", "must start with http://; https endpoints are tunnelled through it");
        }
    }
    return options;
}

}  // namespace epc::step
