#include "support/json_writer.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

namespace epc::json {
namespace {

constexpr bool needsEscape(char c) {
    return static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\';
}

// The compiler turns this into one vector comparison.
bool blockNeedsEscape(const char* at) {
    using Block = unsigned char __attribute__((vector_size(16)));
    Block block;
    std::memcpy(&block, at, sizeof block);
    const auto found = (block < ' ') | (block == '"') | (block == '\\');
    uint64_t halves[2];
    std::memcpy(halves, &found, sizeof halves);
    return (halves[0] | halves[1]) != 0;
}

void appendEscape(std::string& out, char c) {
    static constexpr std::string_view named = "\"\\\n\r\t";
    static constexpr std::string_view hex = "0123456789abcdef";
    if (const size_t index = named.find(c); index != std::string_view::npos) {
        append(out, '\\', "\"\\nrt"[index]);
    } else {
        append(out, "\\u00", hex[static_cast<size_t>(c >> 4)], hex[static_cast<size_t>(c & 15)]);
    }
}

}  // namespace

void appendEscaped(std::string& out, std::string_view text) {
    const char* plain = text.begin();
    for (const char* at = plain;; plain = ++at) {
        while (text.end() - at >= 16 && !blockNeedsEscape(at)) {
            at += 16;
        }
        while (at != text.end() && !needsEscape(*at)) {
            ++at;
        }
        out.append(plain, static_cast<size_t>(at - plain));
        if (at == text.end()) {
            return;
        }
        appendEscape(out, *at);
    }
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

std::string Object::str() const {
    std::string out;
    out.reserve(members_.size() + 2);
    append(out, '{', members_, '}');
    return out;
}

Array& Array::raw(std::string_view json) {
    append(elements_, elements_.empty() ? "" : ",", json);
    return *this;
}

}  // namespace epc::json
