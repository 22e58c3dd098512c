// Hashes, random IDs and Base64, from OpenSSL.
#pragma once

#include <openssl/sha.h>

#include <array>
#include <string>
#include <string_view>

namespace epc {

class Sha256 {
public:
    using Digest = std::array<char, 32>;

    Sha256();

    Sha256& add(std::string_view bytes);
    /// Returns the hash of what was added, and starts afresh.
    Digest finish();
    std::string finishAsHex();

private:
    SHA256_CTX context_{};
};

std::string toHex(std::string_view bytes);

/// A version 4 UUID.
std::string randomUuid();

/// With padding and no line breaks.
void appendBase64(std::string& out, std::string_view bytes);
std::string toBase64(std::string_view bytes);
/// Throws Error unless `text` is padded Base64 with no white space.
std::string fromBase64(std::string_view text);

}  // namespace epc
