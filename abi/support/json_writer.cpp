#include "support/json_writer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace epc::json {
namespace {

constexpr bool needsEscape(char c) {
    return static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\';
}

void appendEscape(std::string& out, std::string_view before, char c) {
    static constexpr std::string_view hex = "0123456789abcdef";
    const char letter = c == '\n' ? 'n' : c == '\r' ? 'r' : c == '\t' ? 't' : c;
    if (letter >= ' ') {
        append(out, before, '\\', letter);
    } else {
        append(out, before, "\\u00", hex[static_cast<size_t>(c >> 4)], hex[static_cast<size_t>(c & 15)]);
    }
}

}  // namespace

size_t lengthWithoutEscapes(std::string_view text) {
    // The compiler turns each block into one vector comparison.
    using Block = unsigned char __attribute__((vector_size(16)));
    size_t at = 0;
    for (Block block; std::endian::native == std::endian::little && at + sizeof block <= text.size();
         at += sizeof block) {
        std::memcpy(&block, text.data() + at, sizeof block);
        const auto found = (block < ' ') | (block == '"') | (block == '\\');
        uint64_t halves[2];
        std::memcpy(halves, &found, sizeof halves);
        if ((halves[0] | halves[1]) != 0) {
            return at + static_cast<size_t>(halves[0] != 0 ? std::countr_zero(halves[0])
                                                           : 64 + std::countr_zero(halves[1])) /
                            8;
        }
    }
    while (at < text.size() && !needsEscape(text[at])) {
        ++at;
    }
    return at;
}

void appendEscaped(std::string& out, std::string_view text) {
    for (size_t plain = 0; (plain = lengthWithoutEscapes(text)) < text.size(); text.remove_prefix(plain + 1)) {
        appendEscape(out, text.substr(0, plain), text[plain]);
    }
    out += text;
}

bool isPlain(std::string_view text) {
    static constexpr auto special = [] {
        std::array<bool, 256> table{};
        for (size_t byte = 0; byte < table.size(); ++byte) {
            table[byte] = !isAscii(static_cast<char>(byte)) || needsEscape(static_cast<char>(byte));
        }
        return table;
    }();
    return std::none_of(text.begin(), text.end(), [](unsigned char byte) { return special[byte]; });
}

void appendQuoted(std::string& out, std::string_view text) {
    if (text.size() < 32 && isPlain(text)) {
        return append(out, '"', text, '"');
    }
    out += '"';
    if (isUtf8(text)) {
        appendEscaped(out, text);
    } else {
        appendEscaped(out, mendUtf8(text));
    }
    out += '"';
}

std::string quote(std::string_view text) {
    std::string out;
    appendQuoted(out, text);
    return out;
}

std::string& Object::member(std::string_view key) {
    if (members_.empty()) {
        members_.reserve(240);
    } else {
        members_ += ',';
    }
    appendQuoted(members_, key);
    return members_ += ':';
}

Object& Object::raw(std::string_view key, std::string_view json) {
    member(key) += json;
    return *this;
}

Object& Object::text(std::string_view key, std::string_view value) {
    appendQuoted(member(key), value);
    return *this;
}

Object& Object::textOrNull(std::string_view key, std::string_view value) {
    return value.empty() ? raw(key, "null") : text(key, value);
}

Array& Array::raw(std::string_view json) {
    append(elements_, elements_.empty() ? "" : ",", json);
    return *this;
}

}  // namespace epc::json
