// Options, the bytes that a server sends; with option z, a body to compress instead; with option u, a URL and a link.
#include <zlib.h>

#include "fuzz.hpp"
#include "http/response_parser.hpp"
#include "support/charset.hpp"

using namespace epc;
using namespace epc::fuzz;

namespace {

using Pieces = std::vector<std::string_view>;

constexpr size_t headerLimit = 256 << 10;

const http::Url& endpoint() {
    static const http::Url url = http::Url::parse("https://example.test/a/b?c=d");
    return url;
}

void checkLink(const http::Url& base, std::string_view link) {
    http::Url url = base.resolve(link);
    const std::string text = url.str();
    require(url.target.starts_with('/') && std::all_of(text.begin(), text.end(), [](char c) { return c > ' '; }),
            "a URL fits a request's first line", text);
    require(succeeds([&] { require(http::Url::parse(text).origin == url.origin, "a URL keeps its origin", text); }),
            "a URL can be read again", text);
    url.removeParameter("page");
    const std::string without = url.target;
    url.addParameter("page", link);
    url.removeParameter("page");
    requireSame(url.target, without, "a parameter can be taken back");
}

std::string decoded(std::string_view charset, const Pieces& pieces) {
    std::string text;
    const bool isText = succeeds([&] {
        Decoder decoder(charset);
        for (const std::string_view piece : pieces) {
            decoder.decode(piece, text);
        }
        decoder.finish(text);
    });
    return isText ? text : "(no text)";
}

/// Returns whether the answer is whole.
bool receive(http::Response& response, const Pieces& pieces, size_t limit = headerLimit) try {
    const http::Request request{http::Method::get, endpoint(), "", nullptr, true, 1, Spool::memoryLimit, "limit"};
    http::ResponseParser parser(limit);
    parser.start(response, &request);
    for (auto piece = pieces.begin(); piece != pieces.end() && !parser.isDone(); ++piece) {
        parser.feed(*piece);
    }
    if (!parser.isDone()) {
        parser.finish();
    }
    return true;
} catch (const http::TransportError&) {
    return false;
}

std::string transcript(http::Response& response, const Pieces& pieces) {
    if (!receive(response, pieces)) {
        return "(no answer)";
    }
    std::string out = concat(response.status, '\n');
    for (size_t index = 0; index < response.headers.size(); ++index) {
        append(out, response.headers[index].name, ": ", response.headers[index].value, '\n');
    }
    std::string scratch;
    return concat(out, '\n', response.body.whole(scratch));
}

void checkAnswer(const Input& input, std::string_view bytes) {
    http::Response response;
    receive(response, input.pieces(bytes), 64);
    const std::string inPieces = transcript(response, input.pieces(bytes));
    requireSame(transcript(response, {bytes}), inPieces, "an answer is the same whole and in pieces");
    response.date();
    if (const auto link = response.nextLink()) {
        succeeds([&] { checkLink(endpoint(), *link); });
    }
    if (const std::string_view charset = response.charset(); !charset.empty()) {
        std::string scratch;
        const std::string_view body = response.body.whole(scratch);
        requireSame(decoded(charset, {body}), decoded(charset, input.pieces(body)),
                    "a text is the same whole and in pieces");
    }
}

std::string compressed(std::string text, int windowBits) {
    z_stream stream{};
    require(deflateInit2(&stream, 1, Z_DEFLATED, windowBits, 1, Z_DEFAULT_STRATEGY) == Z_OK, "zlib starts");
    std::string out(deflateBound(&stream, text.size()) + 64, '\0');
    stream.next_in = reinterpret_cast<Bytef*>(text.data());
    stream.avail_in = static_cast<uInt>(text.size());
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_out = static_cast<uInt>(out.size());
    require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "zlib compresses");
    out.resize(stream.total_out);
    deflateEnd(&stream);
    return out;
}

void checkCompression(const Input& input, std::string_view text) {
    constexpr int window = 10;
    const bool gzip = input.has('g');
    std::string body(text);
    body.append(input.has('b') ? 32 << 10 : 0, ' ');  // more than the inflater's buffer
    const std::string bytes = concat("HTTP/1.1 200 OK\r\nContent-Encoding: ", gzip ? "gzip" : "deflate", "\r\n\r\n",
                                     compressed(body, gzip             ? window + 16
                                                      : input.has('r') ? -window
                                                                       : window));
    http::Response response;
    require(receive(response, input.pieces(bytes)), "a compressed body is taken");
    std::string scratch;
    requireSame(response.body.whole(scratch), body, "compression is undone");
    require(!receive(response, {std::string_view(bytes).substr(0, bytes.size() - 1)}), "a cut body is no success");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    Input input(data, size);
    const std::string_view bytes = input.field();
    if (input.has('u')) {
        succeeds([&] { checkLink(http::Url::parse(bytes), input.field()); });
    } else if (input.has('z')) {
        checkCompression(input, bytes);
    } else {
        checkAnswer(input, bytes);
    }
    return 0;
}
