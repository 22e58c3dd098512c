#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "platform/http.hpp"
#include "support/file.hpp"

namespace epc::sim::platform {

/// Throws Error unless `address` is an IP address or "localhost".
bool isLoopback(const std::string& address);

/// Gives each connection a thread. Poco's HTTPServer isn't used for that: it notices a stop only between two polls of
/// 250 ms, and kept-alive connections starve in the queue of its thread pool.
class Server {
public:
    /// Listens and serves. Throws Error.
    Server(const std::string& address, uint16_t port, Handler handler);
    ~Server();

    const std::string& url() const { return url_; }

private:
    struct Client {
        int descriptor;
        std::jthread thread;
    };

    void acceptClients();
    void admit(int descriptor);
    void serve(std::list<Client>::iterator client, bool isOneTooMany);

    Handler handler_;
    File listener_;
    std::string url_;
    std::stop_source stop_;
    std::mutex mutex_;
    std::condition_variable clientLeft_;
    std::list<Client> connected_;
    /// Their threads are still to be joined.
    std::list<Client> gone_;
    std::thread acceptor_;
};

}  // namespace epc::sim::platform
