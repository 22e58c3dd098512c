#pragma once

#include <Poco/Net/SecureStreamSocket.h>

#include <optional>
#include <span>

#include "http/attempt.hpp"
#include "http/response_parser.hpp"
#include "io/poller.hpp"

namespace epc::http {

/// A non-blocking socket, plain or TLS. Each fault is a TransportError.
class Connection {
public:
    /// Starts to connect. `buffer` is for reading, and may be shared by all connections of one loop.
    Connection(io::Loop& loop, const Poco::Net::SocketAddress& address, std::span<char> buffer, size_t headerLimit);
    ~Connection();

    /// Gives up after `patience` seconds, so that another address can be tried.
    io::Task<> awaitConnected(Attempt& attempt, double patience);
    io::Task<> startTls(Attempt& attempt, const std::string& host, const Poco::Net::Context::Ptr& context,
                        const Poco::Net::Session::Ptr& session);

    /// Sends `head`, then the request's body unless that is in memory and so part of `head`, and reads the answer.
    /// With no request, `head` is a CONNECT.
    io::Task<> exchange(Attempt& attempt, const Request* request, Response& response);

    /// Whether any byte of an answer came in the latest exchange.
    bool wasAnswered() const { return parser_.hasBegun(); }
    bool isReusable() const { return sentAll_ && parser_.keepsAlive(); }
    /// Whether the peer has neither closed this idle connection nor sent anything on it.
    bool isQuiet();
    io::Task<bool> staysQuiet(Attempt& attempt, double seconds);
    /// For resuming, once an answer has been read; null on a plain connection and when asked again.
    Poco::Net::Session::Ptr takeTlsSession();

    std::string head;
    double idleSince = 0;

private:
    template <class Operation>
    std::optional<size_t> transfer(io::Readiness::Direction direction, Operation operation);
    void prepareTls();
    std::optional<size_t> receive();
    bool readAvailable();
    io::Task<> sendRest(Attempt& attempt, std::string_view pending, const Spool* body, const Response& response);
    bool send(Attempt& attempt, std::string_view& pending);
    bool sendFromFile(const SpoolFile& file, uint64_t& offset);

    io::Loop& loop_;
    Poco::Net::StreamSocket socket_;
    std::optional<Poco::Net::SecureStreamSocket> tls_;
    // Declared after the sockets: it must let go of the descriptor before they close it.
    io::Readiness readiness_;
    io::Readiness::Direction blockedOn_ = io::Readiness::read;
    std::span<char> buffer_;
    ResponseParser parser_;
    bool sentAll_ = false;
    bool sessionTaken_ = false;
};

}  // namespace epc::http
