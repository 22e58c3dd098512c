#pragma once

#include <memory>
#include <string>

#include "http/message.hpp"

namespace epc::http {

/// Reads one response after another from a connection's bytes. Each fault is a TransportError.
class ResponseParser {
public:
    explicit ResponseParser(size_t headerLimit);
    ~ResponseParser();

    /// Starts on the answer to `request`, or with none, to a CONNECT, whose body isn't read.
    void start(Response& response, const Request* request);
    void feed(std::string_view bytes);
    /// The peer has closed the connection.
    void finish();

    bool hasBegun() const { return hasBegun_; }
    bool isDone() const { return isDone_; }
    /// Whether another request may follow on the connection.
    bool keepsAlive() const;

private:
    class Message;

    size_t takeHead(std::string_view bytes);
    size_t put(std::string_view bytes);

    size_t headerLimit_;
    std::unique_ptr<Message> message_;
    Response* response_ = nullptr;
    const Request* request_ = nullptr;
    std::string unparsed_;
    size_t headBytes_ = 0;
    size_t searched_ = 0;
    bool hasBegun_ = false;
    bool isDone_ = false;
};

}  // namespace epc::http
