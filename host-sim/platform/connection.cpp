#include "platform/connection.hpp"

#include <Poco/DateTimeFormat.h>
#include <Poco/DateTimeFormatter.h>
#include <Poco/MemoryStream.h>
#include <Poco/Net/HTTPRequest.h>
#include <Poco/Net/HTTPResponse.h>
#include <Poco/URI.h>

#include <algorithm>
#include <chrono>

namespace epc::sim::platform {
namespace {

constexpr size_t maxHeadBytes = 64 << 10;
constexpr size_t maxLineBytes = 8 << 10;  // Poco refuses a longer value without naming its limit
constexpr long silenceSeconds = 120;

/// Ends a connection in the middle of an answer.
struct CutOff : std::exception {};

void parseTarget(std::string_view target, Request& request) {
    const size_t mark = std::min(target.find('?'), target.size());
    request.path = target.substr(0, mark);
    for (const std::string_view segment : split(request.path, '/')) {
        if (!segment.empty()) {
            Poco::URI::decode(std::string(segment), request.segments.emplace_back());
        }
    }
    if (mark < target.size()) {
        Poco::URI uri;
        uri.setRawQuery(std::string(target.substr(mark + 1)));
        request.query = uri.getQueryParameters();
    }
}

void checkSize(uint64_t received, uint64_t toCome, size_t limit) {
    if (toCome > limit - received) {
        throw Refusal(413, concat("the body is larger than the limit of ", limit >> 20, " MiB"));
    }
}

std::string chunkOf(std::string_view bytes) {
    char digits[16];
    const std::string_view size(digits, std::to_chars(digits, digits + sizeof digits, bytes.size(), 16).ptr);
    return concat(size, "\r\n", bytes, "\r\n");
}

}  // namespace

Connection::Connection(const Poco::Net::StreamSocket& socket)
    : HTTPServerSession(socket, new Poco::Net::HTTPServerParams) {
    this->socket().setNoDelay(true);
    this->socket().setReceiveTimeout({silenceSeconds, 0});
    this->socket().setSendTimeout({silenceSeconds, 0});
}

void Connection::serve(const Handler& handler, const std::stop_token& stop) {
    do {
        exchange_ = {};
        Request request{.readBody = [this](size_t limit) { return readBody(limit); }, .stop = stop};
        Response response;
        try {
            if (!readHead()) {
                return;
            }
            parseHead(request);
            response = handler(request);
        } catch (const Refusal& refusal) {
            response = jsonError(refusal);
        }
        skipSmallBody();
        answer(response);
    } while (exchange_.keepAlive);
    if (exchange_.bodyUnread) {
        discardInput();
    }
}

bool Connection::appendLine(std::string& out) {
    const size_t end = std::min(out.size() + maxLineBytes, maxHeadBytes);
    for (int c = get(); c != EOF; c = get()) {
        out += static_cast<char>(c);
        if (c == '\n') {
            return true;
        }
        if (out.size() > end) {
            throw Refusal(431, concat("the URL and headers pass the limit of ", maxLineBytes >> 10, " KiB a line, or ",
                                      maxHeadBytes >> 10, " KiB in all"));
        }
    }
    return false;
}

bool Connection::readHead() {
    head_.clear();
    for (size_t start = 0; appendLine(head_); start = head_.size()) {
        if (trim(std::string_view(head_).substr(start)).empty()) {
            if (start > 0) {
                return true;
            }
            head_.clear();
        }
    }
    return false;
}

void Connection::parseHead(Request& request) {
    Poco::Net::HTTPRequest parsed;
    try {
        Poco::MemoryInputStream in(head_.data(), static_cast<std::streamsize>(head_.size()));
        parsed.setFieldLimit(0);
        parsed.read(in);
        parseTarget(parsed.getURI(), request);
    } catch (const Poco::Exception& error) {
        throw Refusal(400, "the request is malformed: " + error.message());
    }
    if (!parsed.getVersion().starts_with("HTTP/1.")) {
        throw Refusal(400, "the request is malformed: it isn't HTTP/1.0 or HTTP/1.1");
    }
    request.method = parsed.getMethod();
    request.headerLines = head_;
    takeLine(request.headerLines);
    parseFraming(request);
    exchange_.isHttp11 = parsed.getVersion() != "HTTP/1.0";
    exchange_.keepAlive = parsed.getKeepAlive();
    exchange_.expectsContinue = parsed.getExpectContinue();
    exchange_.wantsNoBody = request.method == "HEAD";
}

void Connection::parseFraming(const Request& request) {
    const auto encoding = request.header("Transfer-Encoding");
    const auto lengthText = request.header("Content-Length");
    const auto length = toNumber<uint64_t>(lengthText.value_or("0"));
    if (!length || (encoding && (lengthText || !equalsIgnoringCase(*encoding, "chunked")))) {
        throw Refusal(400, "a body needs either a whole number as Content-Length, or Transfer-Encoding: chunked");
    }
    exchange_.chunked = encoding.has_value();
    exchange_.length = *length;
    exchange_.bodyUnread = exchange_.chunked || *length > 0;
}

std::string Connection::readBody(size_t limit) {
    std::string body;
    if (!exchange_.bodyUnread) {
        return body;
    }
    // If the body fails, there is no telling where the next request starts.
    const bool keepAlive = std::exchange(exchange_.keepAlive, false);
    checkSize(0, exchange_.length, limit);
    try {
        if (exchange_.expectsContinue) {
            send("HTTP/1.1 100 Continue\r\n\r\n");
        }
        if (exchange_.chunked) {
            appendChunks(body, limit);
        } else {
            body.reserve(exchange_.length);
            appendBytes(body, exchange_.length, limit);
        }
    } catch (const Poco::TimeoutException&) {
        throw Refusal(408, concat("the body stalled for the limit of ", silenceSeconds, " seconds"));
    }
    exchange_.keepAlive = keepAlive;
    exchange_.bodyUnread = false;
    return body;
}

void Connection::appendBytes(std::string& body, uint64_t count, size_t limit) {
    checkSize(body.size(), count, limit);
    char piece[64 << 10];
    while (count > 0) {
        const int received = read(piece, static_cast<std::streamsize>(std::min<uint64_t>(count, sizeof piece)));
        if (received <= 0) {
            throw Refusal(400, concat("the body was cut short after ", body.size(), " bytes"));
        }
        body.append(piece, static_cast<size_t>(received));
        count -= static_cast<uint64_t>(received);
    }
}

void Connection::appendChunks(std::string& body, size_t limit) {
    const auto require = [&body](bool wellFormed) {
        if (!wellFormed) {
            throw Refusal(400, concat("the chunked body is malformed or cut short after ", body.size(), " bytes"));
        }
    };
    const auto nextLine = [&] {
        std::string line;
        require(appendLine(line));
        return std::string(trim(line));
    };
    while (true) {
        const std::string line = nextLine();
        uint64_t size = 0;
        const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), size, 16);
        require(error == std::errc() && (*end == '\0' || *end == ';' || isSpace(*end)));
        if (size == 0) {
            break;
        }
        appendBytes(body, size, limit);
        require(nextLine().empty());
    }
    while (!nextLine().empty()) {  // trailers
    }
}

// A refused request needn't cost the client its connection.
void Connection::skipSmallBody() {
    constexpr size_t small = 1 << 20;
    if (exchange_.keepAlive && !exchange_.expectsContinue && !exchange_.chunked && exchange_.length <= small) {
        readBody(small);
    }
    exchange_.keepAlive = exchange_.keepAlive && !exchange_.bodyUnread;
}

// Closing with unread input resets the connection, which could take the answer with it.
void Connection::discardInput() {
    constexpr std::chrono::seconds patience(10);
    socket().shutdownSend();
    socket().setReceiveTimeout({patience.count(), 0});
    const auto deadline = std::chrono::steady_clock::now() + patience;
    char piece[64 << 10];
    while (read(piece, sizeof piece) > 0 && std::chrono::steady_clock::now() < deadline) {
    }
}

void Connection::answer(Response& response) {
    if (response.delivery == Delivery::reset) {
        socket().setLinger(true, 0);
    }
    if (response.delivery == Delivery::reset || response.delivery == Delivery::lostAnswer) {
        throw CutOff();
    }
    if (exchange_.wantsNoBody || response.status == 204 || response.status == 304) {
        const std::string head = headOf(response, "");
        if (response.delivery == Delivery::cutBody) {
            send(std::string_view(head).substr(0, head.size() / 2));
            throw CutOff();
        }
        send(head);
    } else {
        sendWithBody(response);
    }
}

void Connection::sendWithBody(Response& response) {
    BodyBuffer body{std::move(response.body)};
    bool started = false;
    const auto sendStart = [&](std::string_view framing, std::string_view bytes) {
        started = true;
        const std::string message = concat(headOf(response, framing), bytes);
        const bool cut = response.delivery == Delivery::cutBody;
        // With no body to cut, the head loses its end.
        send(std::string_view(message).substr(0, message.size() - (cut ? bytes.size() / 2 + 1 : 0)));
        if (cut) {
            throw CutOff();
        }
    };
    body.send = [&] {
        const std::string bytes = exchange_.isHttp11 ? chunkOf(body.text) : body.text;
        exchange_.keepAlive = exchange_.keepAlive && exchange_.isHttp11;
        started ? send(bytes) : sendStart(exchange_.isHttp11 ? "Transfer-Encoding: chunked\r\n" : "", bytes);
        body.text.clear();
    };
    try {
        if (response.writeRest) {
            response.writeRest(body);
        }
    } catch (const std::exception& failure) {
        if (started) {
            throw;
        }
        response = jsonError(asRefusal(failure));
        body.text = response.body;
    }
    if (!started) {
        sendStart(concat("Content-Length: ", body.text.size(), "\r\n"), body.text);
    } else if (exchange_.isHttp11) {
        send((body.text.empty() ? "" : chunkOf(body.text)) + chunkOf(""));
    } else {
        send(body.text);
    }
}

std::string Connection::headOf(const Response& response, std::string_view framing) {
    using Poco::Net::HTTPResponse;
    if (const Poco::Timestamp now; now.epochTime() != dateSecond_) {
        dateSecond_ = now.epochTime();
        date_ = Poco::DateTimeFormatter::format(now, Poco::DateTimeFormat::HTTP_FORMAT);
    }
    const std::string& reason =
        HTTPResponse::getReasonForStatus(static_cast<HTTPResponse::HTTPStatus>(response.status));
    std::string head = concat("HTTP/1.1 ", response.status, ' ', reason, "\r\n", framing);
    const auto addUnlessGiven = [&](std::string_view name, std::string_view value) {
        const auto hasName = [&](const auto& header) { return equalsIgnoringCase(header.first, name); };
        if (!value.empty() && std::none_of(response.headers.begin(), response.headers.end(), hasName)) {
            append(head, name, ": ", value, "\r\n");
        }
    };
    addUnlessGiven("Date", date_);
    addUnlessGiven("Content-Type", response.contentType);
    addUnlessGiven("Connection", !exchange_.keepAlive ? "close" : exchange_.isHttp11 ? "" : "keep-alive");
    for (const auto& [name, value] : response.headers) {
        append(head, name, ": ", value, "\r\n");
    }
    return head += "\r\n";
}

void Connection::send(std::string_view bytes) {
    while (!bytes.empty()) {
        const int size = static_cast<int>(std::min<size_t>(bytes.size(), 1 << 30));
        bytes.remove_prefix(static_cast<size_t>(socket().sendBytes(bytes.data(), size, MSG_NOSIGNAL)));
    }
}

}  // namespace epc::sim::platform
