#include "flow/call/answer.hpp"

#include <map>
#include <utility>

#include "support/charset.hpp"
#include "support/json_slicer.hpp"

namespace epc::flow {
namespace {

/// Documents up to this size are parsed into memory that is kept for the next answer.
constexpr size_t smallDocument = 1 << 20;

bool isUtf8WithoutBom(const Spool& bytes) {
    std::string scratch;
    for (uint64_t offset = 0; offset < bytes.size();) {
        std::string_view piece = bytes.read(offset, Spool::pieceSize, scratch);
        if (offset + piece.size() < bytes.size()) {
            // The last character may go on in the next piece, so it is left for that.
            size_t last = piece.size() - 1;
            while (last > piece.size() - 4 && isUtf8Continuation(piece[last])) {
                --last;
            }
            piece = piece.substr(0, last);
        }
        if (!isUtf8(piece) || (offset == 0 && withoutBom(piece).size() != piece.size())) {
            return false;
        }
        offset += piece.size();
    }
    return true;
}

}  // namespace

std::string headerText(std::string_view value) {
    if (isUtf8(value)) {
        return std::string(value);
    }
    std::string text;
    Decoder("latin1").decode(value, text);
    return text;
}

Answer::Answer(const step::Host& host, const SecretMask& secrets)
    : response{.body = Spool(host.tempDirectory)},
      tempDirectory_(host.tempDirectory),
      limits_(host.limits),
      secrets_(secrets),
      decoded_(host.tempDirectory),
      longJson_(host.tempDirectory) {}

void Answer::reset() {
    text_ = nullptr;
    decoded_.clear();
    longJson_.clear();
    payload_.reset();
    if (!largePayload_.empty() || json_->raw.size() > smallDocument) {
        json_ = {};
        largePayload_ = std::string();
        largePayload_.shrink_to_fit();
    }
    isParsed_ = isValidJson_ = false;
    headers_ = {};
}

void Answer::allowInMemory(size_t bytes) {
    response.body.allowInMemory(bytes);
    decoded_.allowInMemory(bytes);
}

void Answer::replaceBody(std::string_view json) {
    response.body.clear();
    response.body.append(json);
    reset();
    text_ = &response.body;
    isValidJson_ = true;
}

void Answer::maskHeaders() {
    const http::Headers original = std::exchange(response.headers, {});
    for (size_t index = 0; index < original.size(); ++index) {
        response.headers.add(original[index].name, secrets_(original[index].value));
    }
}

void Answer::maskAll(uint64_t bodyLimit) {
    if (secrets_.empty() && response.body.size() <= bodyLimit) {
        return;
    }
    maskHeaders();
    const Spool original = std::exchange(response.body, Spool(tempDirectory_));
    std::string scratch;
    std::string held;
    for (uint64_t offset = 0; offset < original.size() && response.body.size() < bodyLimit;) {
        held = secrets_(held += original.read(offset, Spool::pieceSize, scratch));
        offset += Spool::pieceSize;
        // The end is held back, since a secret may go on in the next piece.
        const size_t ready =
            held.size() - (offset < original.size() ? std::min(held.size(), secrets_.longestForm()) : 0);
        const bool isCut = ready > bodyLimit - response.body.size();
        size_t end = isCut ? bodyLimit - response.body.size() : ready;
        for (int back = 0; isCut && back < 3 && end > 0 && isUtf8Continuation(held[end]); ++back) {
            --end;
        }
        response.body.append(std::string_view(held).substr(0, end));
        held.erase(0, end);
        offset = isCut ? original.size() : offset;
    }
    reset();
}

void Answer::checkUnpacked() const {
    if (!response.packedAs.empty() && !response.body.empty()) {
        throw Error(concat("the body is compressed with ", response.packedAs, ", which the connector can't undo"));
    }
}

void Answer::transcode(std::string_view name) try {
    Decoder decoder(name);
    std::string piece;
    decoded_.clear();
    response.body.forEachPiece([&](std::string_view bytes) {
        piece.clear();
        decoder.decode(bytes, piece);
        decoded_.append(decoded_.empty() ? withoutBom(piece) : piece);
    });
    piece.clear();
    decoder.finish(piece);
    decoded_.append(piece);
    if (!isUtf8WithoutBom(decoded_)) {
        throw Error("it holds a second BOM, or a character past U+10FFFF");
    }
} catch (const Error& error) {
    throw Error(concat("the body isn't text: ", error.what(), "; OutputEncoding can name its charset"));
}

Spool& Answer::text() {
    if (text_ == nullptr) {
        checkUnpacked();
        const std::string_view named = charset.empty() ? response.charset() : charset;
        const std::string_view name = named.empty() ? "UTF-8" : named;
        if (response.body.empty() || (namesUtf8(name) && isUtf8WithoutBom(response.body))) {
            text_ = &response.body;
        } else {
            transcode(name);
            text_ = &decoded_;
        }
    }
    return *text_;
}

Spool& Answer::textToParse() {
    if (std::cmp_greater(response.body.size(), limits_.parsedBytes)) {
        throw Error(concat("the body is longer than the limit of ", limits_.parsedBytes, " bytes (MaxParsedBytes)"));
    }
    return text();
}

std::string_view Answer::payload() {
    if (!payload_) {
        const Spool& bytes = textToParse();
        if (bytes.inMemory()) {
            payload_ = bytes.whole(largePayload_);
        } else {
            largePayload_.reserve(bytes.size() + json::PaddedText::padding);
            bytes.whole(largePayload_);
            payload_ = std::string_view(largePayload_.append(json::PaddedText::padding, '\0')).substr(0, bytes.size());
        }
    }
    return *payload_;
}

template <class Parse>
void Answer::parsePayload(Parse parse) {
    const std::string_view source = payload();
    try {
        if (trim(source).empty()) {
            parse(std::string_view("null"), limits_.maxDepth());
        } else if (largePayload_.empty()) {
            parse(source, limits_.maxDepth());
        } else {
            parse(json::PaddedText{source}, limits_.maxDepth());
        }
    } catch (const SyntaxError& error) {
        throw Error(concat("the body isn't JSON: ", lineAndColumn(source, error.offset), ": ", error.what()));
    }
    isValidJson_ = true;
}

const json::Value& Answer::payloadJson() {
    if (!isParsed_) {
        parsePayload([&](auto source, size_t depth) { json_.parse(source, depth); });
        isParsed_ = true;
    }
    return *json_;
}

std::string_view Answer::checkedJson() {
    if (!isValidJson_ && payload().size() <= smallDocument) {
        payloadJson();
    } else if (!isValidJson_) {
        parsePayload([](auto source, size_t depth) { json::validate(source, depth); });
    }
    return payload();
}

Spool& Answer::checkedLongJson() try {
    if (longJson_.empty()) {
        Spool line(tempDirectory_);
        for (json::Slicer slice(textToParse(), maxDepth()); slice.next();) {
            if (!isValidJson_) {
                json::validate(slice.wrapped(), maxDepth());
            }
            std::string joined;
            if (!isOneLine(slice.text())) {
                json::appendOnOneLine(joined, slice.text());
            }
            line.append(line.empty() ? "" : ",");
            line.append(joined.empty() ? slice.text() : joined);
        }
        line.append(line.empty() ? "null" : "");
        longJson_ = std::move(line);
    }
    return longJson_;
} catch (const SyntaxError&) {
    checkedJson();  // only the whole text shows the fault's true place and cause
    throw;
}

const json::Value& Answer::headers() {
    if (headers_->isNull()) {
        std::map<std::string, json::Array> byName;
        for (size_t index = 0; index < response.headers.size(); ++index) {
            byName[toLower(response.headers[index].name)].text(headerText(response.headers[index].value));
        }
        json::Object object;
        for (const auto& [name, values] : byName) {
            object.raw(name, values.str());
        }
        headers_.parse(object.str());
    }
    return *headers_;
}

std::string Answer::summary() {
    constexpr size_t shown = 300;
    const Spool* source = &response.body;
    try {
        source = response.body.inMemory() ? &text() : source;
    } catch (const Error&) {
    }
    std::string scratch;
    return excerpt(trim(secrets_(source->read(0, Spool::memoryLimit, scratch))), shown);
}

}  // namespace epc::flow
