#include "platform/access.hpp"

#include <openssl/crypto.h>

#include "platform/server.hpp"

namespace epc::sim::platform {
namespace {

bool isSecret(std::optional<std::string_view> given, std::string_view secret) {
    return given && !secret.empty() && given->size() == secret.size() &&
           CRYPTO_memcmp(given->data(), secret.data(), secret.size()) == 0;
}

void require(const Credential& credential, const Request& request, std::string_view whose) {
    const auto header = request.header(credential.header);
    const auto token = request.parameter("access_token");
    if (!isSecret(header, credential.value) && !isSecret(token, credential.queryToken)) {
        throw Refusal(403, concat(whose, " token is ", header || token ? "wrong" : "missing"));
    }
}

}  // namespace

Access::Access(const Options& options) {
    if (isLoopback(options.address)) {
        return;
    }
    if (options.token.empty()) {
        throw Error(concat("can't listen on ", options.address, ": an address beyond loopback needs a token"));
    }
    platformToken_ = {"Authorization", "Bearer " + options.token, options.token};
}

void Access::check(const Request& request, const Endpoint* endpoint) const {
    if (endpoint == nullptr || endpoint->credentials.empty()) {
        if (platformToken_) {
            require(*platformToken_, request, "the platform's");
        }
        return;
    }
    const auto& credentials = endpoint->credentials;
    const auto credential = credentials.find(credentials.contains(request.method) ? request.method : "*");
    if (credential == credentials.end()) {
        throw Refusal(403, concat("the endpoint has no token for ", excerpt(request.method)));
    }
    require(credential->second, request, "the endpoint's");
}

}  // namespace epc::sim::platform
