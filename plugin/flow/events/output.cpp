#include "flow/events/output.hpp"

#include <utility>

#include "support/digest.hpp"
#include "support/json_writer.hpp"

namespace epc::flow {

void Output::encode(std::string& out, std::string_view bytes, Form form) {
    if (form == Form::base64) {
        appendBase64(out, bytes);
    } else if (form == Form::escaped) {
        json::appendEscaped(out, bytes);
    } else {
        out += bytes;
    }
}

void Output::add(Spool& bytes, Form form, uint64_t page) {
    // Each large piece keeps a file open.
    constexpr size_t mostPieces = 8;
    if (form == Form::content || (!bytes.inMemory() && pieces.size() < mostPieces)) {
        moveTextToPieces();
        pieces.push_back({form, std::exchange(bytes, Spool(tempDirectory_)), page});
    } else {
        bytes.forEachPiece([&](std::string_view piece) {
            encode(text, piece, form);
            spill();
        });
        bytes.clear();
    }
}

void Output::add(Output& later) {
    for (Piece& piece : later.pieces) {
        add(piece.bytes, piece.form, piece.page);
    }
    text += later.text;
    spill();
    later.clear();
}

void Output::spill() {
    if (text.size() > allowance) {
        moveTextToPieces();
    }
}

void Output::moveTextToPieces() {
    if (text.empty()) {
        return;
    }
    if (pieces.empty() || pieces.back().form != Form::plain) {
        pieces.push_back({Form::plain, Spool(tempDirectory_)});
    }
    pieces.back().bytes.append(text);
    text.clear();
}

void Output::clear() {
    pieces.clear();
    text.clear();
}

uint64_t Output::size() const {
    uint64_t total = text.size();
    for (const Piece& piece : pieces) {
        total += piece.bytes.size();
    }
    return total;
}

std::string Output::str() const {
    std::string out;
    for (const Piece& piece : pieces) {
        piece.bytes.forEachPiece([&](std::string_view bytes) { encode(out, bytes, piece.form); });
    }
    return out + text;
}

}  // namespace epc::flow
