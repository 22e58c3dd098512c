#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace epc {

/// A text, character or whole number, as append() writes it.
class TextPart {
public:
    explicit TextPart(std::string_view text) : text_(text) {}
    explicit TextPart(const char& character) : text_(&character, 1) {}
    template <std::integral Integer>
    explicit TextPart(Integer number) : text_(digits_, std::to_chars(digits_, std::end(digits_), number).ptr) {}
    TextPart(const TextPart&) = delete;

    std::string_view text() const { return text_; }

private:
    char digits_[24];
    std::string_view text_;
};

/// The shortest text that reads back as the same number, with no exponent.
std::string toText(double number);

/// Grows `out` once. The texts may be parts of it.
void appendAll(std::string& out, std::initializer_list<std::string_view> texts);

template <class Part>
[[gnu::always_inline]] inline decltype(auto) printable(const Part& part) {
    if constexpr (std::floating_point<Part>) {
        return toText(part);
    } else {
        return part;
    }
}

/// Inlined, so that a literal is copied with no search for its end and no call.
template <class... Parts>
[[gnu::always_inline]] inline void append(std::string& out, const Parts&... parts) {
    [&](const auto... texts) __attribute__((always_inline)) {
        const size_t start = out.size();
        const size_t size = (start + ... + texts.size());
        if (size > out.capacity()) [[unlikely]] {
            return appendAll(out, {texts...});
        }
        out.resize(size);
        char* at = out.data() + start;
        ((at += texts.copy(at, texts.size())), ...);
    }
    (TextPart(printable(parts)).text()...);
}

/// Joins texts, characters and numbers.
template <class... Parts>
[[gnu::always_inline]] inline std::string concat(const Parts&... parts) {
    std::string out;
    appendAll(out, {TextPart(printable(parts)).text()...});
    return out;
}

/// The whole of `text` as a number, whatever the locale.
template <class Number>
std::optional<Number> toNumber(std::string_view text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

constexpr bool isDigit(char c) {
    return c >= '0' && c <= '9';
}
constexpr bool isLetter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool isSpace(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}
constexpr bool isAscii(char c) {
    return static_cast<unsigned char>(c) < 0x80;
}
constexpr bool isUtf8Continuation(char c) {
    return (static_cast<unsigned char>(c) & 0xC0) == 0x80;
}
constexpr char toLower(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// These two know the letter case of ASCII only.
std::string toLower(std::string_view text);
bool equalsIgnoringCase(std::string_view a, std::string_view b);

inline std::string_view trim(std::string_view text) {
    while (!text.empty() && isSpace(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && isSpace(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string_view>& parts, std::string_view separator);

inline bool isOneLine(std::string_view text) {
    return text.find('\n') == std::string_view::npos && text.find('\r') == std::string_view::npos;
}

/// Takes the text up to the next line feed, and that line feed, off the front of `text`.
std::string_view takeLine(std::string_view& text);
/// With their line feeds.
std::string_view firstLines(std::string_view text, size_t count);

bool isUtf8(std::string_view text);
/// The offset of the first byte that isn't part of a whole UTF-8 character; the size if there is none.
size_t validUtf8Length(std::string_view text);
/// With U+FFFD for each byte that isn't UTF-8.
std::string mendUtf8(std::string_view text);
void appendUtf8(std::string& out, char32_t codePoint);
std::string_view withoutBom(std::string_view text);

/// The start of a user's text, on one line and as valid UTF-8, for a message.
std::string excerpt(std::string_view text, size_t limit = 80);

/// "line 2, column 7", counting characters from 1.
std::string lineAndColumn(std::string_view text, size_t offset);

/// `; did you mean "Timeout"?` for the nearest of `names`, or all of them if none is near.
std::string suggestion(std::string_view wrong, const std::vector<std::string_view>& names);

}  // namespace epc
