#include "http/dialer.hpp"

#include <algorithm>

#include "http/tls.hpp"
#include "support/digest.hpp"

namespace epc::http {
namespace {

using Cause = TransportError::Cause;

constexpr double addressLifetime = 60;
constexpr double longestWaitForOneOfSeveralAddresses = 5;
constexpr size_t readBufferSize = 64 << 10;

}  // namespace

Dialer::Dialer(io::Loop& loop, const Options& options) : loop_(loop), options_(options), readBuffer_(readBufferSize) {
    if (options.proxy && !options.proxy->credentials.empty()) {
        proxyLogin_ = concat("Proxy-Authorization: Basic ", toBase64(options.proxy->credentials), "\r\n");
    }
}

Poco::Net::Context::Ptr Dialer::tlsContext(const Origin& origin) {
    const bool isHome = origin == options_.home;
    const bool withSystemCas = !isHome || options_.tls.caFile.empty();
    const bool withCertificate = (isHome || origin == options_.tokenServer) && !options_.tls.certFile.empty();
    Poco::Net::Context::Ptr& context = tlsContexts_[{withSystemCas, withCertificate}];
    if (!context) {
        context = makeTlsContext(withCertificate ? options_.tls : TlsFiles{options_.tls.caFile}, withSystemCas);
    }
    return context;
}

io::Task<std::unique_ptr<Connection>> Dialer::open(Attempt& attempt, Site& site) {
    std::unique_ptr<Connection> connection = co_await connect(attempt, site);
    if (site.origin.secure) {
        if (options_.proxy) {
            co_await tunnel(attempt, *connection, site.origin);
        }
        Poco::Net::Context::Ptr context;
        try {
            context = tlsContext(site.origin);
        } catch (const Error& error) {
            throw TransportError(Cause::other, error.what());
        }
        co_await connection->startTls(attempt, site.origin.host, context, site.tlsSession);
    }
    co_return connection;
}

io::Task<std::unique_ptr<Connection>> Dialer::connect(Attempt& attempt, Site& site) {
    const Origin& peer = options_.proxy ? options_.proxy->origin : site.origin;
    const std::string_view role = options_.proxy ? "the proxy " : "";
    if (!site.lookup || (site.lookup->done &&
                         (site.lookup->addresses.empty() || loop_.now() - site.lookup->startedAt > addressLifetime))) {
        site.lookup = io::NameLookup::start(loop_, peer.host);
    }
    const std::shared_ptr<io::NameLookup> lookup = site.lookup;
    while (!lookup->done) {
        attempt.check("looking up the host's name");
        co_await lookup->waiters.wait(attempt.fiber);
    }
    std::string problem = "the name can't be looked up: " + lookup->problem;
    const std::vector<Poco::Net::IPAddress> addresses = lookup->addresses;
    for (const Poco::Net::IPAddress& address : addresses) {
        const double share = attempt.timeout / static_cast<double>(addresses.size());
        const double patience =
            &address == &addresses.back() ? 2 * attempt.timeout : std::min(share, longestWaitForOneOfSeveralAddresses);
        try {
            auto connection = std::make_unique<Connection>(loop_, Poco::Net::SocketAddress(address, peer.port),
                                                           readBuffer_, options_.headerLimit);
            co_await connection->awaitConnected(attempt, patience);
            // The next connection starts with the address that works.
            std::iter_swap(lookup->addresses.begin(),
                           std::find(lookup->addresses.begin(), lookup->addresses.end(), address));
            co_return connection;
        } catch (const TransportError& error) {
            if (error.cause != Cause::connection) {
                throw;
            }
            problem = error.what();
        }
    }
    throw TransportError(Cause::connection, concat("can't connect to ", role, peer.hostAndPort(), ": ", problem));
}

io::Task<> Dialer::tunnel(Attempt& attempt, Connection& connection, const Origin& origin) {
    const std::string peer = origin.hostAndPort();
    connection.head = concat("CONNECT ", peer, " HTTP/1.1\r\nHost: ", peer, "\r\n", proxyLogin_, "\r\n");
    Response response;
    // These bytes are no part of the request.
    const bool sentBefore = attempt.sent;
    try {
        co_await connection.exchange(attempt, nullptr, response);
    } catch (const TransportError& error) {
        attempt.sent = sentBefore;
        throw TransportError(error.cause, concat("the proxy opened no tunnel to ", peer, ": ", error.what()));
    }
    attempt.sent = sentBefore;
    if (!response.isSuccess()) {
        throw TransportError(Cause::other,
                             concat("the proxy refused a tunnel to ", peer, " with status ", response.status));
    }
}

}  // namespace epc::http
