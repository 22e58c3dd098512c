// OpenSSL's newer interface for hashes takes a millisecond to start, and allocates for each record's ID.
#define OPENSSL_API_COMPAT 10101
#include "support/digest.hpp"

#include <openssl/evp.h>
#include <sys/random.h>

#include <system_error>

#include "support/error.hpp"
#include "support/text.hpp"

namespace epc {
namespace {

unsigned char* bytesOf(char* text) {
    return reinterpret_cast<unsigned char*>(text);
}

const unsigned char* bytesOf(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

Sha256::Sha256() {
    SHA256_Init(&context_);
}

Sha256& Sha256::add(std::string_view bytes) {
    SHA256_Update(&context_, bytes.data(), bytes.size());
    return *this;
}

Sha256::Digest Sha256::finish() {
    Digest digest;
    SHA256_Final(bytesOf(digest.data()), &context_);
    SHA256_Init(&context_);
    return digest;
}

std::string Sha256::finishAsHex() {
    const Digest digest = finish();
    return toHex({digest.data(), digest.size()});
}

std::string toHex(std::string_view bytes) {
    static constexpr std::string_view digits = "0123456789abcdef";
    std::string out;
    for (const char byte : bytes) {
        append(out, digits[static_cast<unsigned char>(byte) >> 4], digits[static_cast<unsigned char>(byte) & 15]);
    }
    return out;
}

std::string randomUuid() {
    char bytes[16];
    if (getentropy(bytes, sizeof bytes) != 0) {
        throw std::system_error(errno, std::generic_category(), "getentropy");
    }
    bytes[6] = static_cast<char>((bytes[6] & 0x0F) | 0x40);
    bytes[8] = static_cast<char>((bytes[8] & 0x3F) | 0x80);
    std::string uuid = toHex({bytes, sizeof bytes});
    for (const size_t dash : {8U, 13U, 18U, 23U}) {
        uuid.insert(dash, 1, '-');
    }
    return uuid;
}

void appendBase64(std::string& out, std::string_view bytes) {
    constexpr size_t mostAtOnce = 3 << 20;  // OpenSSL counts in int
    for (size_t at = 0; at < bytes.size(); at += mostAtOnce) {
        const std::string_view piece = bytes.substr(at, mostAtOnce);
        const size_t start = out.size();
        out.resize(start + (piece.size() + 2) / 3 * 4);
        EVP_EncodeBlock(bytesOf(out.data() + start), bytesOf(piece), static_cast<int>(piece.size()));
    }
}

std::string toBase64(std::string_view bytes) {
    std::string out;
    appendBase64(out, bytes);
    return out;
}

std::string fromBase64(std::string_view text) {
    const size_t padding = text.size() - std::min(text.find('='), text.size());
    std::string out(text.size() / 4 * 3, '\0');
    if (text.size() % 4 != 0 || padding > 2 || (padding > 0 && text.back() != '=') || trim(text) != text ||
        EVP_DecodeBlock(bytesOf(out.data()), bytesOf(text), static_cast<int>(text.size())) < 0) {
        throw Error("it isn't Base64");
    }
    out.resize(out.size() - padding);
    return out;
}

}  // namespace epc
