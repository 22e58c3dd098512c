#include "http/response_parser.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>

#include "http/inflater.hpp"
#include "support/text.hpp"

namespace epc::http {
namespace {

namespace beast = boost::beast;
using Cause = TransportError::Cause;

std::string_view view(beast::string_view text) {
    return {text.data(), text.size()};
}

constexpr size_t statusCodeEnd = std::string_view("HTTP/1.1 200").size();

constexpr std::string_view blanks = " \t";

/// Beast refuses bare line feeds, a status code with no space after it and a name with one, which real servers send.
std::string standardised(std::string_view head) {
    std::string out;
    while (!head.empty()) {
        std::string_view line = takeLine(head);
        line.remove_suffix(line.ends_with('\r') ? 1 : 0);
        const size_t colon = line.find(':');
        if (!out.empty() && colon != std::string_view::npos && line.find_first_of(blanks) > 0) {
            out += trim(line.substr(0, colon));
            line.remove_prefix(colon);
        }
        append(out, line, out.empty() && line.size() == statusCodeEnd ? " \r\n" : "\r\n");
    }
    return out;
}

/// It also refuses a chunk's size that is padded with blanks. Returns the size's line, or for the last chunk all of
/// `bytes`, with as many zeros in front of the size instead.
std::string withoutPadding(std::string_view bytes) {
    const size_t start = bytes.starts_with("\r\n") ? 2 : 0;
    const std::string_view line = bytes.substr(start, bytes.find('\r', start) - start);
    const std::string_view size = line.substr(0, line.find_last_not_of(blanks) + 1);
    const bool isLast = size.find_first_not_of('0') >= size.find_first_not_of("0123456789abcdefABCDEF");
    return concat(bytes.substr(0, start), std::string(line.size() - size.size(), '0'), size,
                  bytes.substr(start + line.size(), isLast ? bytes.size() : 2));
}

}  // namespace

// Beast's own response_parser would reorder repeated headers, and throw on a long value.
class ResponseParser::Message final : public beast::http::basic_parser<false> {
public:
    Message(Response& response, const Request* request) : response_(response), request_(request) {
        response.status = 0;
        response.headers.clear();
        response.body.clear();
        response.packedAs.clear();
        header_limit(std::numeric_limits<uint32_t>::max());
        body_limit(std::numeric_limits<uint64_t>::max());
        skip(request == nullptr);
        eager(true);
    }

    /// Parses a whole head, and returns whether it was well-formed.
    bool takes(std::string_view head) {
        Code code;
        put(boost::asio::const_buffer(head.data(), head.size()), code);
        return !code || code == beast::http::error::need_more;
    }

private:
    using Text = beast::string_view;
    using Code = beast::error_code;

    void on_response_impl(int status, Text, int, Code&) override { response_.status = status; }

    void on_field_impl(beast::http::field field, Text name, Text value, Code&) override {
        if (inBody_) {
            return;
        }
        response_.headers.add(view(name), view(value));
        if (field == beast::http::field::content_encoding) {
            for (const std::string_view coding : split(view(value), ',')) {
                noteCoding(toLower(trim(coding)));
            }
        } else if (field == beast::http::field::transfer_encoding && !equalsIgnoringCase(view(value), "chunked") &&
                   !equalsIgnoringCase(view(value), "identity")) {
            throw Error(concat("the answer's Transfer-Encoding isn't supported: ", excerpt(view(value))));
        }
    }

    void on_header_impl(Code&) override {
        inBody_ = true;
        if (!is_done()) {
            checkSize(content_length().value_or(0));
        }
    }

    size_t on_body_impl(Text bytes, Code&) override {
        if (inflater_) {
            inflater_->inflate(view(bytes), [this](std::string_view plain) { store(plain); });
        } else {
            store(view(bytes));
        }
        return bytes.size();
    }

    size_t on_chunk_body_impl(uint64_t, Text bytes, Code& code) override { return on_body_impl(bytes, code); }

    void on_finish_impl(Code&) override {
        if (inflater_) {
            inflater_->finish();
        }
    }

    void on_request_impl(beast::http::verb, Text, Text, int, Code&) override {}
    void on_body_init_impl(const boost::optional<uint64_t>&, Code&) override {}
    void on_chunk_header_impl(uint64_t, Text, Code&) override {}

    /// Other words, such as a charset's name, are a server's slip and no compression.
    void noteCoding(const std::string& coding) {
        const bool isOurs = coding == "gzip" || coding == "x-gzip" || coding == "deflate";
        if (isOurs && !inflater_ && response_.packedAs.empty()) {
            inflater_.emplace(coding != "deflate");
        } else if (isOurs || coding == "br" || coding == "zstd" || coding == "compress") {
            response_.packedAs = inflater_ || !response_.packedAs.empty() ? "several codings" : coding;
            inflater_.reset();
        }
    }

    void store(std::string_view bytes) {
        checkSize(response_.body.size() + bytes.size());
        response_.body.append(bytes);
    }

    void checkSize(uint64_t size) const {
        if (size > request_->bodyLimit) {
            throw Error(concat("the answer's body is longer than the limit of ", request_->bodyLimit, " bytes (",
                               request_->bodyLimitName, ')'));
        }
    }

    Response& response_;
    const Request* request_;
    std::optional<Inflater> inflater_;
    bool inBody_ = false;
};

ResponseParser::ResponseParser(size_t headerLimit) : headerLimit_(headerLimit) {}

ResponseParser::~ResponseParser() = default;

void ResponseParser::start(Response& response, const Request* request) {
    response_ = &response;
    request_ = request;
    message_ = std::make_unique<Message>(response, request);
    unparsed_.clear();
    headBytes_ = searched_ = 0;
    hasBegun_ = isDone_ = false;
}

void ResponseParser::feed(std::string_view bytes) try {
    hasBegun_ = true;
    std::string_view rest = unparsed_.empty() ? bytes : std::string_view(unparsed_ += bytes);
    for (size_t used = 1; used > 0 && !rest.empty() && !isDone_; rest.remove_prefix(used)) {
        used = message_->is_header_done() ? put(rest) : takeHead(rest);
        isDone_ = message_->is_done();
    }
    // What is left is part of a head, a chunk's size line or trailers.
    if (headBytes_ + (isDone_ ? 0 : rest.size()) > headerLimit_) {
        throw Error(
            concat("the answer's headers are longer than the limit of ", headerLimit_, " bytes (MaxHeaderBytes)"));
    }
    if (rest.size() != unparsed_.size() || rest.data() != unparsed_.data()) {
        unparsed_ = std::string(rest);
    }
} catch (const std::runtime_error& error) {
    throw TransportError(Cause::other, error.what());
}

size_t ResponseParser::takeHead(std::string_view bytes) {
    if (bytes.starts_with('\r') || bytes.starts_with('\n')) {
        ++headBytes_;
        return 1;
    }
    if (!std::string_view("HTTP/1.").starts_with(bytes.substr(0, 7))) {
        throw Error("the answer isn't HTTP/1; check the URL's scheme and port");
    }
    bool standard = searched_ == 0;
    size_t end = 0;
    for (size_t feed = 0; end == 0; searched_ = feed + 1) {
        if ((feed = bytes.find('\n', searched_)) == std::string_view::npos) {
            return 0;
        }
        const bool carriageReturn = bytes[feed - 1] == '\r';
        standard = standard && carriageReturn && feed != statusCodeEnd + 1;
        end = feed - searched_ == (carriageReturn ? 1 : 0) ? feed + 1 : 0;
    }
    searched_ = 0;
    headBytes_ += end;
    if (headBytes_ > headerLimit_) {
        return 0;
    }
    if (!standard || !message_->takes(bytes.substr(0, end))) {
        message_ = std::make_unique<Message>(*response_, request_);
        put(standardised(bytes.substr(0, end)));
    }
    if (!message_->is_header_done() || response_->status < 100 || response_->status == 101) {
        throw Error("the answer's head is malformed");
    }
    if (response_->status < 200) {
        message_ = std::make_unique<Message>(*response_, request_);
    }
    return end;
}

size_t ResponseParser::put(std::string_view bytes) {
    // Beast asserts that the last chunk comes whole. Until then, at least this much is still to come.
    if (message_->is_header_done() && message_->chunked() && bytes.size() < std::string_view("0\r\n\r\n").size()) {
        return 0;
    }
    beast::error_code code;
    size_t used = message_->put(boost::asio::const_buffer(bytes.data(), bytes.size()), code);
    if (code == beast::http::error::bad_chunk_extension) {
        const std::string mended = withoutPadding(bytes.substr(used));
        used += message_->put(boost::asio::const_buffer(mended.data(), mended.size()), code);
    }
    if (code && code != beast::http::error::need_more) {
        throw Error("the answer is malformed: " + code.message());
    }
    return used;
}

void ResponseParser::finish() {
    if (!message_->is_header_done() || !message_->need_eof()) {
        throw TransportError(Cause::connection, !hasBegun_ ? "the server closed the connection without an answer"
                                                : message_->is_header_done()
                                                    ? "the answer was cut short in its body"
                                                    : "the answer was cut short in its headers");
    }
    try {
        beast::error_code code;
        message_->put_eof(code);
    } catch (const Error& error) {
        throw TransportError(Cause::other, error.what());
    }
    isDone_ = true;
}

bool ResponseParser::keepsAlive() const {
    return isDone_ && unparsed_.empty() && message_->keep_alive();
}

}  // namespace epc::http
