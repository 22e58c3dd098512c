#include "http/connection.hpp"

#include <Poco/Net/NetException.h>
#include <Poco/Net/StreamSocketImpl.h>
#include <openssl/err.h>
#include <sys/sendfile.h>

#include <system_error>
#include <utility>

#include "http/tls.hpp"
#include "io/waiting.hpp"

namespace epc::http {
namespace {

using Cause = TransportError::Cause;
using Poco::Net::SecureStreamSocket;

[[noreturn]] void failWith(int systemError) {
    throw TransportError(Cause::connection, toLower(std::generic_category().message(systemError)));
}

// Made here because Poco's own sockets would leak into the host's child processes.
Poco::Net::StreamSocket openSocket(const Poco::Net::SocketAddress& address) {
    const int descriptor = ::socket(address.af(), SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0) {
        failWith(errno);
    }
    Poco::Net::StreamSocket socket(new Poco::Net::StreamSocketImpl(descriptor));
    try {
        socket.setNoDelay(true);
        socket.connectNB(address);
    } catch (const Poco::Exception& error) {
        failWith(error.code());
    }
    return socket;
}

/// OpenSSL's reason, from "error:0A000126:SSL routines::unexpected eof while reading".
std::string causeOf(const Poco::Exception& error) {
    ERR_clear_error();
    const size_t reason = error.message().rfind("::");
    return reason != std::string::npos ? "TLS: " + error.message().substr(reason + 2) : error.displayText();
}

}  // namespace

Connection::Connection(io::Loop& loop, const Poco::Net::SocketAddress& address, std::span<char> buffer,
                       size_t headerLimit)
    : loop_(loop),
      socket_(openSocket(address)),
      readiness_(loop, socket_.impl()->sockfd()),
      buffer_(buffer),
      parser_(headerLimit) {}

Connection::~Connection() {
    if (tls_) {
        prepareTls();  // closing writes too
    }
}

void Connection::prepareTls() {
    loop_.shieldFromSigpipe();
    ERR_clear_error();  // an old error would be taken for this operation's
}

io::Task<> Connection::awaitConnected(Attempt& attempt, double patience) {
    const io::Alarm alarm(attempt.fiber, patience, io::Clock::working);
    while (true) {
        if (const int error = socket_.impl()->socketError()) {
            failWith(error);
        }
        sockaddr_storage peer{};
        socklen_t size = sizeof peer;
        if (::getpeername(socket_.impl()->sockfd(), reinterpret_cast<sockaddr*>(&peer), &size) == 0) {
            co_return;
        }
        attempt.check("connecting");
        if (alarm.rung()) {
            failWith(ETIMEDOUT);
        }
        readiness_.notify(attempt.fiber, io::Readiness::write);
        co_await attempt.fiber.park();
    }
}

io::Task<> Connection::startTls(Attempt& attempt, const std::string& host, const Poco::Net::Context::Ptr& context,
                                const Poco::Net::Session::Ptr& session) {
    try {
        Poco::Net::IPAddress literal;
        const std::string serverName = Poco::Net::IPAddress::tryParse(host, literal) ? "" : host;
        tls_.emplace(SecureStreamSocket::attach(socket_, serverName, context, session));
        while (true) {
            prepareTls();
            const int result = tls_->completeHandshake();
            if (result == 1) {
                break;
            }
            if (result == 0) {
                throw TransportError(Cause::connection, "the server closed the connection in the TLS handshake");
            }
            attempt.check("in the TLS handshake");
            readiness_.notify(attempt.fiber, result == SecureStreamSocket::ERR_SSL_WANT_WRITE ? io::Readiness::write
                                                                                              : io::Readiness::read);
            co_await attempt.fiber.park();
        }
    } catch (const Poco::Exception& error) {
        const std::string problem = takeCertificateProblem();
        const std::string cause = causeOf(error);
        throw TransportError(Cause::other, problem.empty() ? "the TLS handshake failed: " + cause
                                                           : "the server's certificate isn't trusted: " + problem);
    }
    try {
        tls_->verifyPeerCertificate(host);  // the handshake checks the chain, but not the name
    } catch (const Poco::Exception&) {
        throw TransportError(Cause::other, "the server's certificate isn't for the host name " + host);
    }
}

/// Returns the bytes moved, or nothing if the socket isn't ready for `blockedOn_`.
template <class Operation>
std::optional<size_t> Connection::transfer(io::Readiness::Direction direction, Operation operation) {
    blockedOn_ = direction;
    try {
        if (tls_) {
            prepareTls();
        }
        errno = 0;
        const int result = operation(tls_ ? *tls_ : socket_);
        if (result >= 0) {
            return static_cast<size_t>(result);
        }
        if (tls_) {
            blockedOn_ = result == SecureStreamSocket::ERR_SSL_WANT_WRITE ? io::Readiness::write : io::Readiness::read;
        }
        if (errno == EAGAIN) {
            readiness_.noteExhausted(blockedOn_);
        }
    } catch (const Poco::Exception& error) {
        if (error.code() != EAGAIN) {
            throw TransportError(Cause::connection, "the connection broke: " + causeOf(error));
        }
    }
    return std::nullopt;
}

std::optional<size_t> Connection::receive() {
    return transfer(io::Readiness::read, [&](Poco::Net::StreamSocket& socket) {
        return socket.receiveBytes(buffer_.data(), static_cast<int>(buffer_.size()));
    });
}

/// Reads once; returns whether there was anything.
bool Connection::readAvailable() {
    const auto count = receive();
    if (count == 0U) {
        parser_.finish();
    } else if (count) {
        parser_.feed({buffer_.data(), *count});
    }
    return count.has_value();
}

/// Writes once; returns whether the socket took anything.
bool Connection::send(Attempt& attempt, std::string_view& pending) {
    // TLS may have sent part of a record though it reports no progress.
    attempt.sent = attempt.sent || tls_;
    const auto count = transfer(io::Readiness::write, [&](Poco::Net::StreamSocket& socket) {
        return socket.sendBytes(pending.data(), static_cast<int>(pending.size()), MSG_NOSIGNAL);
    });
    if (count == 0U) {
        failWith(EPIPE);
    }
    attempt.sent = attempt.sent || count;
    pending.remove_prefix(count.value_or(0));
    return count.has_value();
}

/// The same, with no copy through this process.
bool Connection::sendFromFile(const SpoolFile& file, uint64_t& offset) {
    loop_.shieldFromSigpipe();
    blockedOn_ = io::Readiness::write;
    auto position = static_cast<off_t>(offset);
    const ssize_t count = ::sendfile(socket_.impl()->sockfd(), file.descriptor(), &position, file.plainBytesAt(offset));
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) {
        failWith(count == 0 ? EIO : errno);
    }
    offset = static_cast<uint64_t>(position);
    return count > 0;
}

// A server may answer before it has read the body. A refusal ends the sending. A success doesn't, since it counts
// only once the whole body has gone out.
io::Task<> Connection::sendRest(Attempt& attempt, std::string_view pending, const Spool* body,
                                const Response& response) {
    const auto refused = [&] { return parser_.isDone() && !response.isSuccess(); };
    std::string scratch;
    for (uint64_t offset = 0; !refused();) {
        const bool fromFile = pending.empty() && !tls_ && body != nullptr && body->file()->plainBytesAt(offset) > 0;
        if (pending.empty() && !fromFile) {
            if (body == nullptr || offset == body->size()) {
                sentAll_ = true;
                break;
            }
            pending = body->read(offset, Spool::pieceSize, scratch);
            offset += pending.size();
        }
        attempt.check("sending the request");
        bool progressed = false;
        try {
            progressed = fromFile ? sendFromFile(*body->file(), offset) : send(attempt, pending);
        } catch (const TransportError&) {
            while (!parser_.isDone() && readAvailable()) {
            }
            if (refused()) {
                break;
            }
            throw;
        }
        if (!progressed) {
            readiness_.notify(attempt.fiber, blockedOn_);
            progressed = !parser_.isDone() && readAvailable();
        }
        if (!progressed) {
            if (!parser_.isDone()) {
                readiness_.notify(attempt.fiber, io::Readiness::read);
            }
            co_await attempt.fiber.park();
        } else if (attempt.fiber.loop.overdue()) {
            co_await io::yield(attempt.fiber);
        }
    }
}

io::Task<> Connection::exchange(Attempt& attempt, const Request* request, Response& response) {
    parser_.start(response, request);
    const Spool* spooled =
        request != nullptr && request->body != nullptr && !request->body->inMemory() ? request->body : nullptr;
    std::string_view pending = head;
    send(attempt, pending);
    sentAll_ = pending.empty() && spooled == nullptr;
    // Right after one write there is nothing to read yet. After more, TLS may hold bytes that polling can't see.
    bool mayBeReadable = !sentAll_;
    blockedOn_ = io::Readiness::read;
    if (!sentAll_) {
        co_await sendRest(attempt, pending, spooled, response);
    }
    while (!parser_.isDone()) {
        attempt.check(parser_.hasBegun() ? "reading the answer" : "waiting for the answer");
        if (!mayBeReadable) {
            readiness_.notify(attempt.fiber, blockedOn_);
            co_await attempt.fiber.park();
        } else if (attempt.fiber.loop.overdue()) {
            co_await io::yield(attempt.fiber);
        }
        mayBeReadable = readAvailable();
    }
    readiness_.release();
}

bool Connection::isQuiet() {
    try {
        return !receive();
    } catch (const TransportError&) {
        return false;
    }
}

io::Task<bool> Connection::staysQuiet(Attempt& attempt, double seconds) {
    const io::Alarm alarm(attempt.fiber, seconds, io::Clock::working);
    while (isQuiet()) {
        if (alarm.rung()) {
            co_return true;
        }
        attempt.check("connecting");
        readiness_.notify(attempt.fiber, io::Readiness::read);
        co_await attempt.fiber.park();
    }
    co_return false;
}

Poco::Net::Session::Ptr Connection::takeTlsSession() {
    return tls_ && !std::exchange(sessionTaken_, true) ? tls_->currentSession() : nullptr;
}

}  // namespace epc::http
