#pragma once

#include <map>
#include <memory>
#include <vector>

#include "http/connection.hpp"
#include "http/options.hpp"
#include "io/name_lookup.hpp"

namespace epc::http {

/// What is kept about an origin between exchanges.
struct Site {
    Origin origin;
    std::string hostLine;
    /// Of the origin, or of the proxy.
    std::shared_ptr<io::NameLookup> lookup;
    Poco::Net::Session::Ptr tlsSession;
    /// Whether it has said or shown that it keeps connections open.
    bool keepsAlive = false;
    /// The most recently used is last.
    std::vector<std::unique_ptr<Connection>> idle;
};

/// Opens connections: name look-up, TCP, the proxy's tunnel, TLS.
class Dialer {
public:
    Dialer(io::Loop& loop, const Options& options);

    io::Task<std::unique_ptr<Connection>> open(Attempt& attempt, Site& site);
    /// Made on first use, and shared, since loading the system's CAs takes 20 ms. Throws Error.
    Poco::Net::Context::Ptr tlsContext(const Origin& origin);
    /// The header line that the proxy needs, if any.
    const std::string& proxyLogin() const { return proxyLogin_; }

private:
    io::Task<std::unique_ptr<Connection>> connect(Attempt& attempt, Site& site);
    io::Task<> tunnel(Attempt& attempt, Connection& connection, const Origin& origin);

    io::Loop& loop_;
    const Options& options_;
    std::string proxyLogin_;
    std::map<std::pair<bool, bool>, Poco::Net::Context::Ptr> tlsContexts_;
    std::vector<char> readBuffer_;
};

}  // namespace epc::http
