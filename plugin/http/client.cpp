#include "http/client.hpp"

#include <algorithm>
#include <utility>

#include "http/dialer.hpp"

namespace epc::http {
namespace {

// A server may close an idle connection just as a request leaves, and some do so after one second. A request that
// can't be repeated stays clear of that race. Longer silence may have made a firewall forget the connection.
constexpr double longestIdleForUnrepeatable = 0.9;
constexpr double longestIdle = 30;
// Some servers and proxies close after each answer without saying so. Until one has shown that it doesn't, such a
// request gives the close this long to arrive.
constexpr double probation = 0.025;
constexpr size_t mostSites = 16;

std::unique_ptr<Connection> takeIdle(Site& site, double now, bool repeatable) {
    while (!site.idle.empty()) {
        std::unique_ptr<Connection> connection = std::move(site.idle.back());
        site.idle.pop_back();
        if (now - connection->idleSince < (repeatable ? longestIdle : longestIdleForUnrepeatable) &&
            connection->isQuiet()) {
            return connection;
        }
    }
    return nullptr;
}

}  // namespace

struct Client::Pool {
    Pool(io::Loop& loop, Options given) : options(std::move(given)), dialer(loop, options) {}

    std::shared_ptr<Site> siteOf(const Origin& origin) {
        const auto known = std::find_if(sites.begin(), sites.end(), [&](auto& site) { return site->origin == origin; });
        if (known != sites.end()) {
            return *known;
        }
        if (sites.size() == mostSites) {
            sites.erase(sites.begin() + 1);
        }
        return sites.emplace_back(std::make_shared<Site>(Site{origin, concat("Host: ", origin.authority(), "\r\n")}));
    }

    /// A body that is in memory goes out with the head, in one write.
    void writeHead(std::string& out, const Request& request, const Site& site) const {
        const bool toProxy = options.proxy && !site.origin.secure;
        out.clear();
        append(out, nameOf(request.method), ' ', toProxy ? site.origin.str() : "", request.url.target, " HTTP/1.1\r\n",
               site.hostLine, toProxy ? dialer.proxyLogin() : "", request.headers);
        if (request.body != nullptr) {
            append(out, "Content-Length: ", request.body->size(), "\r\n");
        }
        out += "\r\n";
        if (std::string unused; request.body != nullptr && request.body->inMemory()) {
            out += request.body->whole(unused);
        }
    }

    Options options;
    Dialer dialer;
    std::vector<std::shared_ptr<Site>> sites;
    uint64_t requestsSent = 0;
};

Client::Client(io::Loop& loop, Options options) : pool_(std::make_unique<Pool>(loop, std::move(options))) {}

Client::~Client() = default;

io::Task<> Client::exchange(io::Fiber& fiber, const Request& request, Response& response) {
    io::Loop& loop = fiber.loop;
    Attempt attempt(fiber, request.timeout, request.spent);
    response.status = 0;
    const double startedAt = loop.lastSeen();
    const double gapBefore = loop.clockGap();
    const std::shared_ptr<Site> site = pool_->siteOf(request.url.origin);
    std::unique_ptr<Connection> connection = takeIdle(*site, startedAt, request.repeatable);
    if (connection && !request.repeatable && !site->keepsAlive) {
        site->keepsAlive = co_await connection->staysQuiet(attempt, connection->idleSince + probation - startedAt);
        if (!site->keepsAlive) {
            connection.reset();
        }
    }
    bool sentBefore = false;
    while (true) {
        const bool reused = connection != nullptr;
        try {
            if (!reused) {
                connection = co_await pool_->dialer.open(attempt, *site);
            }
            attempt.check("connecting");
            pool_->writeHead(connection->head, request, *site);
            co_await connection->exchange(attempt, &request, response);
            break;
        } catch (TransportError& error) {
            pool_->requestsSent += attempt.sent ? 1 : 0;
            error.sent = sentBefore || attempt.sent;
            error.status = response.status >= 200 ? response.status : 0;
            const bool wasStale =
                reused && error.cause == TransportError::Cause::connection && !connection->wasAnswered();
            if (!wasStale || (attempt.sent && !request.repeatable)) {
                throw;
            }
        }
        sentBefore = std::exchange(attempt.sent, false);
        connection.reset();
    }
    ++pool_->requestsSent;
    if (const auto session = connection->takeTlsSession()) {
        site->tlsSession = session;
    }
    // A proxy that is asked in plain HTTP is believed only if it says so.
    const bool isViaProxy = pool_->options.proxy && !site->origin.secure;
    if (!site->keepsAlive && connection->isReusable()) {
        site->keepsAlive = equalsIgnoringCase(response.headers.find("Connection").value_or(""), "keep-alive");
    }
    // The answer may have come while the host was away, so that time counts as idle.
    const double endedAt = loop.now(io::Clock::working) + gapBefore;
    response.seconds = endedAt - startedAt;
    if (connection->isReusable() && (site->keepsAlive || !isViaProxy)) {
        connection->idleSince = endedAt;
        site->idle.push_back(std::move(connection));
    }
}

void Client::checkTlsFiles() {
    if (pool_->options.home.secure) {
        pool_->dialer.tlsContext(pool_->options.home);
    }
}

uint64_t Client::requestsSent() const {
    return pool_->requestsSent;
}

}  // namespace epc::http
