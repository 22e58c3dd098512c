#pragma once

#include <Poco/Net/HTTPServerSession.h>

#include "platform/http.hpp"

namespace epc::sim::platform {

/// One client's requests and their answers. Poco buffers the socket and parses each head. Bodies are framed here,
/// because Poco's streams take one that was cut short for a whole one.
class Connection : private Poco::Net::HTTPServerSession {
public:
    explicit Connection(const Poco::Net::StreamSocket& socket);

    /// Returns when the connection is to be closed. Throws if it breaks.
    void serve(const Handler& handler, const std::stop_token& stop);

private:
    bool readHead();
    void parseHead(Request& request);
    void parseFraming(const Request& request);
    bool appendLine(std::string& out);
    std::string readBody(size_t limit);
    void appendBytes(std::string& body, uint64_t count, size_t limit);
    void appendChunks(std::string& body, size_t limit);
    void skipSmallBody();
    void discardInput();

    void answer(Response& response);
    void sendWithBody(Response& response);
    std::string headOf(const Response& response, std::string_view framing);
    void send(std::string_view bytes);

    /// What the current request's head said.
    struct Exchange {
        bool keepAlive = false;
        bool isHttp11 = true;
        bool wantsNoBody = false;
        bool expectsContinue = false;
        bool chunked = false;
        uint64_t length = 0;
        bool bodyUnread = true;
    };

    std::string head_;
    Exchange exchange_;
    time_t dateSecond_ = 0;
    std::string date_;
};

}  // namespace epc::sim::platform
