#include "platform/server.hpp"

#include <Poco/Net/ServerSocket.h>
#include <Poco/Net/StreamSocketImpl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "platform/connection.hpp"

namespace epc::sim::platform {
namespace {

constexpr size_t maxConnections = 4096;

Poco::Net::IPAddress parseAddress(const std::string& address) {
    try {
        return Poco::Net::IPAddress(address == "localhost" ? "127.0.0.1" : address);
    } catch (const Poco::Exception&) {
        throw Error(concat("can't listen on \"", excerpt(address), "\": it isn't an IP address"));
    }
}

// The usual soft limit of 1,024 descriptors is less than one step's connections.
void raiseDescriptorLimit() {
    constexpr rlim_t wanted = 4 * maxConnections;
    if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < wanted) {
        limit.rlim_cur = std::min(wanted, limit.rlim_max);
        ::setrlimit(RLIMIT_NOFILE, &limit);
    }
}

Response refuseOneTooMany(const Request& /*request*/) {
    throw Refusal(503, concat("the limit of ", maxConnections, " connections is reached"), {{"Connection", "close"}});
}

}  // namespace

bool isLoopback(const std::string& address) {
    return parseAddress(address).isLoopback();
}

Server::Server(const std::string& address, uint16_t port, Handler handler) : handler_(std::move(handler)) {
    const Poco::Net::IPAddress host = parseAddress(address);
    try {
        Poco::Net::ServerSocket socket;
        socket.bind({host, port}, /*reuseAddress=*/true, /*reusePort=*/false);
        socket.listen(maxConnections);
        // Unlike Poco's descriptor, the copy isn't inherited by the scripts that the simulator starts.
        listener_ = File::duplicate(socket.impl()->sockfd(), "the listening socket");
        const Poco::Net::IPAddress reachable = host.isWildcard() ? parseAddress("localhost") : host;
        url_ = "http://" + Poco::Net::SocketAddress(reachable, socket.address().port()).toString();
    } catch (const Poco::Exception& error) {
        const std::string cause = std::generic_category().message(error.code());
        throw Error(concat("can't listen on ", address, ", port ", port, ": ", cause));
    }
    raiseDescriptorLimit();
    acceptor_ = std::thread([this] { acceptClients(); });
}

Server::~Server() {
    stop_.request_stop();
    ::shutdown(listener_.descriptor(), SHUT_RDWR);
    acceptor_.join();
    std::unique_lock lock(mutex_);
    for (const Client& client : connected_) {
        ::shutdown(client.descriptor, SHUT_RDWR);
    }
    clientLeft_.wait(lock, [this] { return connected_.empty(); });
    gone_.clear();
}

void Server::acceptClients() {
    while (!stop_.stop_requested()) {
        const int descriptor = ::accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC);
        if (descriptor >= 0) {
            admit(descriptor);
        } else if (!stop_.stop_requested()) {
            // Probably out of descriptors: the client waits in the backlog until one is free.
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
        }
    }
}

void Server::admit(int descriptor) {
    const std::lock_guard lock(mutex_);
    gone_.clear();
    const auto client = connected_.insert(connected_.end(), {descriptor});
    try {
        const bool isOneTooMany = connected_.size() > maxConnections;
        client->thread = std::jthread([this, client, isOneTooMany] { serve(client, isOneTooMany); });
    } catch (const std::system_error&) {
        connected_.erase(client);
        ::close(descriptor);
    }
}

void Server::serve(std::list<Client>::iterator client, bool isOneTooMany) {
    // Closed only after the client has left the list, or the destructor might shut down a reused descriptor.
    const Poco::Net::StreamSocket socket(new Poco::Net::StreamSocketImpl(client->descriptor));
    std::optional<Connection> connection;
    try {
        connection.emplace(socket).serve(isOneTooMany ? refuseOneTooMany : handler_, stop_.get_token());
    } catch (const std::exception&) {
        // The connection is broken, so there is nobody to tell.
    }
    const std::lock_guard lock(mutex_);
    gone_.splice(gone_.end(), connected_, client);
    clientLeft_.notify_all();
}

}  // namespace epc::sim::platform
