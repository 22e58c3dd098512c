#include "server.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>
#include <zlib.h>

#include <system_error>
#include <utility>

#include "support/text.hpp"

namespace epc::test {
namespace {

int bindToFreePort(uint16_t& port) {
    const int socket = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (::bind(socket, generic, size) != 0 || ::getsockname(socket, generic, &size) != 0) {
        throw std::system_error(errno, std::generic_category(), "bind");
    }
    port = ntohs(address.sin_port);
    return socket;
}

bool receiveMore(int socket, std::string& buffer) {
    char piece[64 << 10];
    const ssize_t count = ::recv(socket, piece, sizeof piece, 0);
    buffer.append(piece, static_cast<size_t>(std::max<ssize_t>(count, 0)));
    return count > 0;
}

std::optional<Request> readRequest(int socket, std::string& buffer) {
    size_t end = 0;
    while ((end = buffer.find("\r\n\r\n")) == std::string::npos) {
        if (!receiveMore(socket, buffer)) {
            return std::nullopt;
        }
    }
    Request request{.head = buffer.substr(0, end + 4)};
    const std::vector<std::string_view> words = split(request.head, ' ');
    request.method = words.at(0);
    request.target = words.at(1);
    const size_t length = std::stoul(request.header("Content-Length").value_or("0"));
    while (buffer.size() < request.head.size() + length) {
        if (!receiveMore(socket, buffer)) {
            return std::nullopt;
        }
    }
    request.body = buffer.substr(request.head.size(), length);
    buffer.erase(0, request.head.size() + length);
    return request;
}

void sendAll(int socket, std::string_view bytes, bool trickles) {
    for (ssize_t count = 0; !bytes.empty() && count >= 0;
         bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(count, 0)))) {
        count = ::send(socket, bytes.data(), trickles ? 1 : bytes.size(), MSG_NOSIGNAL);
        if (trickles) {
            std::this_thread::sleep_for(std::chrono::microseconds(100));
        }
    }
}

}  // namespace

std::optional<std::string> Request::header(std::string_view name) const {
    for (const std::string_view line : split(head, '\n')) {
        if (equalsIgnoringCase(line.substr(0, name.size() + 1), concat(name, ':'))) {
            return std::string(trim(line.substr(name.size() + 1)));
        }
    }
    return std::nullopt;
}

std::optional<std::string> Request::parameter(std::string_view name) const {
    for (const std::string_view pair : split(std::string_view(target).substr(target.find('?') + 1), '&')) {
        if (pair.starts_with(concat(name, '='))) {
            std::string value;
            for (size_t at = name.size() + 1; at < pair.size(); at += pair[at] == '%' ? 3U : 1U) {
                value += pair[at] == '%'
                             ? static_cast<char>(std::stoi(std::string(pair.substr(at + 1, 2)), nullptr, 16))
                         : pair[at] == '+' ? ' '
                                           : pair[at];
            }
            return value;
        }
    }
    return std::nullopt;
}

Reply reply(int status, std::string_view body, std::string_view headers) {
    return {concat("HTTP/1.1 ", status, " Status\r\n", headers, "Content-Length: ", body.size(), "\r\n\r\n", body)};
}

Reply redirect(int status, std::string_view location) {
    return reply(status, "", concat("Location: ", location, "\r\n"));
}

std::string gzipped(std::string_view bytes) {
    z_stream stream{};
    deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    std::string out(deflateBound(&stream, bytes.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream.avail_in = static_cast<uInt>(bytes.size());
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_out = static_cast<uInt>(out.size());
    deflate(&stream, Z_FINISH);
    out.resize(stream.total_out);
    deflateEnd(&stream);
    return out;
}

Server::Server(Handler handler, bool concurrent) : handler_(std::move(handler)), concurrent_(concurrent) {
    listener_ = bindToFreePort(port_);
    ::listen(listener_, SOMAXCONN);
    acceptor_ = std::thread([this] { acceptAll(); });
}

Server::Server(std::vector<Reply> replies)
    : Server([replies = std::move(replies)](const Request& request) {
          return replies[std::min(request.number, replies.size()) - 1];
      }) {}

Server::~Server() {
    ::shutdown(listener_, SHUT_RDWR);
    acceptor_.join();
    ::close(listener_);
    {
        const std::lock_guard lock(mutex_);
        for (const Connection& connection : connections_) {
            ::shutdown(connection.socket, SHUT_RDWR);
        }
    }
    for (Connection& connection : connections_) {
        connection.thread.join();
    }
}

void Server::acceptAll() {
    for (int socket = 0; (socket = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        const int on = 1;
        ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        const std::lock_guard lock(mutex_);
        connections_.remove_if([](Connection& old) { return old.socket < 0 && (old.thread.join(), true); });
        Connection& connection = connections_.emplace_back(Connection{socket});
        connection.thread = std::thread([this, &connection, number = ++accepted_] { serve(connection, number); });
    }
}

Reply Server::respond(Request& request) {
    std::unique_lock serial(handlerMutex_);
    request.number = ++count_;
    if (records) {
        const std::lock_guard lock(mutex_);
        requests_.push_back(request);
    }
    if (concurrent_) {
        serial.unlock();
    }
    return handler_(request);
}

void Server::serve(Connection& connection, size_t number) {
    const auto setIdle = [&](bool isIdle) {
        const std::lock_guard lock(mutex_);
        connection.isIdle = isIdle;
    };
    std::string buffer;
    Reply::Then then = Reply::Then::keepOpen;
    for (std::optional<Request> request;
         then == Reply::Then::keepOpen && (request = readRequest(connection.socket, buffer));) {
        setIdle(false);
        request->connection = number;
        const Reply answer = respond(*request);
        then = answer.then;
        setIdle(then == Reply::Then::keepOpen);
        sendAll(connection.socket, answer.bytes, answer.trickles);
    }
    while (then == Reply::Then::stall && receiveMore(connection.socket, buffer)) {
    }
    if (then == Reply::Then::reset) {
        const linger abrupt{1, 0};
        ::setsockopt(connection.socket, SOL_SOCKET, SO_LINGER, &abrupt, sizeof abrupt);
    }
    const std::lock_guard lock(mutex_);
    ::close(std::exchange(connection.socket, -1));
}

void Server::closeIdleConnections() {
    const std::lock_guard lock(mutex_);
    for (const Connection& connection : connections_) {
        if (connection.isIdle) {
            ::shutdown(connection.socket, SHUT_RDWR);
        }
    }
}

std::string Server::url(std::string_view path) const {
    return concat("http://127.0.0.1:", port_, path);
}

std::vector<Request> Server::requests() const {
    const std::lock_guard lock(mutex_);
    return requests_;
}

std::vector<std::string> Server::bodies() const {
    std::vector<std::string> all;
    for (const Request& request : requests()) {
        all.push_back(request.body);
    }
    return all;
}

std::vector<std::string> Server::targets() const {
    std::vector<std::string> all;
    for (const Request& request : requests()) {
        all.push_back(request.target);
    }
    return all;
}

std::string deadUrl() {
    // Bound for good but never listening, so no other server can take the port.
    static uint16_t port = 0;
    [[maybe_unused]] static const int socket = bindToFreePort(port);
    return concat("http://127.0.0.1:", port, '/');
}

}  // namespace epc::test
