#pragma once

#include "support/file.hpp"

namespace epc::sim::platform {

/// Reads the rest of a file in flat memory.
template <class Consumer>
void forEachPiece(File& file, Consumer consume) {
    char piece[64 << 10];
    while (const size_t size = file.readSome(piece, sizeof piece)) {
        consume(std::string_view(piece, size));
    }
}

}  // namespace epc::sim::platform
