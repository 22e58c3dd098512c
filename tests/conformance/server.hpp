#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace epc::test {

/// A request as its bytes arrived.
struct Request {
    std::string method;
    std::string target;
    /// The request line and the headers, with their line ends.
    std::string head;
    std::string body;
    /// Which request and which connection this is, each from 1.
    size_t number = 0;
    size_t connection = 0;

    /// In any letter case.
    std::optional<std::string> header(std::string_view name) const;
    /// Percent-decoded once.
    std::optional<std::string> parameter(std::string_view name) const;
    std::string path() const { return target.substr(0, target.find('?')); }
};

/// What the server does about a request.
struct Reply {
    enum class Then { keepOpen, close, reset, stall };

    /// Sent as they are.
    std::string bytes;
    Then then = Then::keepOpen;
    /// Each byte goes out alone.
    bool trickles = false;
};

/// A response with a Content-Length. `headers` are whole lines.
Reply reply(int status, std::string_view body = "", std::string_view headers = "");
Reply redirect(int status, std::string_view location);
std::string gzipped(std::string_view bytes);

/// A plain HTTP server on a free loopback port, with a thread for each connection. It shares no code with the library.
class Server {
public:
    using Handler = std::function<Reply(const Request&)>;

    /// The handler is called for one request at a time, unless `concurrent`.
    explicit Server(Handler handler, bool concurrent = false);
    /// Answers each request with the next reply, and after the last with that one.
    explicit Server(std::vector<Reply> replies = {reply(200, "{}")});
    ~Server();

    std::string url(std::string_view path = "/") const;
    std::vector<Request> requests() const;
    std::vector<std::string> bodies() const;
    std::vector<std::string> targets() const;
    size_t count() const { return count_; }
    size_t connections() const { return accepted_; }
    /// Closes the connections that wait for a request, as a server's idle timeout does.
    void closeIdleConnections();
    /// No handler starts while the result lives, so what it writes can be read.
    std::unique_lock<std::mutex> pause() { return std::unique_lock(handlerMutex_); }

    /// Turn it off for long runs.
    std::atomic<bool> records = true;

private:
    struct Connection {
        int socket;
        bool isIdle = true;
        std::thread thread;
    };

    void acceptAll();
    void serve(Connection& connection, size_t number);
    Reply respond(Request& request);

    Handler handler_;
    bool concurrent_;
    int listener_;
    uint16_t port_ = 0;
    mutable std::mutex mutex_;
    std::mutex handlerMutex_;
    std::list<Connection> connections_;
    std::vector<Request> requests_;
    std::atomic<size_t> count_ = 0;
    std::atomic<size_t> accepted_ = 0;
    std::thread acceptor_;
};

/// A loopback URL at which nothing listens.
std::string deadUrl();

}  // namespace epc::test
