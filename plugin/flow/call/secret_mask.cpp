#include "flow/call/secret_mask.hpp"

#include <Poco/TextIterator.h>
#include <Poco/UTF8Encoding.h>
#include <re2/re2.h>

#include <algorithm>

#include "support/digest.hpp"
#include "support/text.hpp"

namespace epc::flow {
namespace {

std::string hexOf(uint32_t number, size_t width) {
    char digits[8];
    const std::string hex(digits, std::to_chars(digits, digits + sizeof digits, number, 16).ptr);
    return std::string(width - std::min(width, hex.size()), '0') + hex;
}

/// One character as it is, percent-encoded any number of times, or escaped for JSON or HTML.
std::string patternOf(uint32_t codePoint) {
    std::string bytes;
    appendUtf8(bytes, codePoint);
    if (isLetter(bytes.front()) || isDigit(bytes.front())) {
        return bytes;
    }
    std::string raw;
    std::string percent;
    for (const char byte : bytes) {
        append(raw, "\\x", toHex({&byte, 1}));
        append(percent, "%(?:25)*", toHex({&byte, 1}));
    }
    const std::string unicode =
        codePoint > 0xFFFF ? R"(\\+ud[0-9a-f]{3}\\+ud[0-9a-f]{3})" : R"(\\+u)" + hexOf(codePoint, 4);
    return concat(R"((?:\\*)", raw, "|(?i:", percent, '|', unicode, "|&#x0*", hexOf(codePoint, 1), ";|&#0*", codePoint,
                  ";|&[a-z]{2,8};)",
                  codePoint == ' '   ? R"(|\+)"
                  : codePoint == '+' ? "| "
                                     : "",
                  ')');
}

std::string patternOf(const std::string& secret) {
    std::string pattern;
    const Poco::UTF8Encoding utf8;
    for (Poco::TextIterator at(secret, utf8), end(secret); at != end; ++at) {
        // The zero bytes are those of UTF-16.
        append(pattern, pattern.empty() ? "" : "\\x00?",
               *at < 0 ? "(?s:.{1,4})" : patternOf(static_cast<uint32_t>(*at)));
    }
    return pattern;
}

/// The text itself, and the part of its Base64 that is the same whatever stands around it, at each alignment.
std::string patternOfAllForms(const std::string& secret) {
    constexpr size_t shortestToSeekInBase64 = 6;
    constexpr size_t shortestToSeekInsideWords = 8;
    // A short one would be found by chance, and masking that would spoil data. The group is what stands before it.
    const bool isShort = secret.size() < shortestToSeekInsideWords;
    const auto isWordy = [&](char c) { return isShort && (isLetter(c) || isDigit(c)); };
    std::string pattern = concat(isWordy(secret.front()) ? R"((\b|_|%[0-9A-Fa-f]{2,4}|\\[a-z]|\\u....))" : "()",
                                 patternOf(secret), isWordy(secret.back()) ? R"((\b|_))" : "()");
    for (size_t shift = 0; shift < 3 && secret.size() >= shortestToSeekInBase64; ++shift) {
        const size_t first = (shift * 8 + 5) / 6;
        const size_t end = (shift + secret.size()) * 8 / 6;
        append(pattern, '|', patternOf(toBase64(std::string(shift, ' ') + secret).substr(first, end - first)));
    }
    return pattern;
}

}  // namespace

SecretMask::SecretMask() = default;
SecretMask::~SecretMask() = default;

void SecretMask::add(std::string_view secret, bool passing) {
    constexpr size_t mostPassing = 8;
    if (secret.empty() ||
        std::any_of(secrets_.begin(), secrets_.end(), [&](auto& known) { return known.text == secret; })) {
        return;
    }
    const auto shorter =
        std::find_if(secrets_.begin(), secrets_.end(), [&](auto& known) { return known.text.size() < secret.size(); });
    secrets_.insert(shorter, {std::string(secret)});
    if (passing) {
        passing_.emplace_back(secret);
    }
    if (passing_.size() > mostPassing) {
        std::erase_if(secrets_, [&](const Secret& known) { return known.text == passing_.front(); });
        passing_.pop_front();
    }
}

std::string SecretMask::operator()(std::string_view text) const {
    std::string masked(text);
    for (const Secret& secret : secrets_) {
        if (!secret.pattern) {
            RE2::Options options(RE2::Latin1);
            options.set_log_errors(false);
            options.set_max_mem(256 << 20);
            secret.pattern = std::make_unique<RE2>(patternOfAllForms(secret.text), options);
        }
        if (!secret.pattern->ok()) {
            return std::string(replacement);
        }
        RE2::GlobalReplace(&masked, *secret.pattern, concat("\\1", replacement, "\\2"));
    }
    return masked;
}

}  // namespace epc::flow
