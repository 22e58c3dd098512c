#pragma once

#include <string>
#include <string_view>

#include "support/text.hpp"

namespace epc::json {

/// The offset of the first quote, backslash or control character; the size if there is none.
size_t lengthWithoutEscapes(std::string_view text);
/// Appends UTF-8 text as the inside of a JSON string. The text may be cut anywhere.
void appendEscaped(std::string& out, std::string_view text);
/// Whether the text is ASCII that a JSON string holds as it is.
bool isPlain(std::string_view text);
/// Appends a JSON string. Bytes that aren't UTF-8 become U+FFFD.
void appendQuoted(std::string& out, std::string_view text);
std::string quote(std::string_view text);

/// Builds a JSON object: `Object().text("Name", name).number("Rows", 3).str()`.
class Object {
public:
    /// Adds a member whose value is JSON already.
    Object& raw(std::string_view key, std::string_view json);
    Object& text(std::string_view key, std::string_view value);
    /// Writes null for empty text.
    Object& textOrNull(std::string_view key, std::string_view value);
    Object& flag(std::string_view key, bool value) { return raw(key, value ? "true" : "false"); }
    Object& object(std::string_view key, const Object& value) { return raw(key, value.str()); }
    template <class Number>
    Object& number(std::string_view key, Number value) {
        append(member(key), value);
        return *this;
    }
    std::string str() const { return concat('{', members_, '}'); }

private:
    std::string& member(std::string_view key);
    std::string members_;
};

class Array {
public:
    Array& raw(std::string_view json);
    Array& text(std::string_view value) { return raw(quote(value)); }
    std::string str() const { return concat('[', elements_, ']'); }

private:
    std::string elements_;
};

}  // namespace epc::json
