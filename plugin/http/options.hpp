#pragma once

#include <optional>
#include <string>

#include "http/url.hpp"

namespace epc::http {

struct TlsFiles {
    std::string caFile;
    std::string certFile;
    std::string keyFile;
};

struct Proxy {
    Origin origin;
    /// "user:password", or nothing.
    std::string credentials;
};

struct Options {
    /// The endpoint's origin. If there is a CA file, nothing else is trusted for it.
    Origin home;
    /// The token server: the only other origin that is shown the client certificate.
    std::optional<Origin> tokenServer;
    TlsFiles tls;
    std::optional<Proxy> proxy;
    size_t headerLimit = 0;
};

}  // namespace epc::http
