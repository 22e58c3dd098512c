// JSON that is read without being rewritten: numbers keep their digits, and members their order.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"

namespace epc::json {

constexpr size_t defaultMaxDepth = 256;

enum class Type : uint8_t { null, boolean, number, string, array, object };

/// "a number", "an object": for messages.
std::string_view describe(Type type);

/// A value in a Document. Its descendants follow it in memory, so it is only ever used by reference.
struct Value {
    /// The value's text, byte for byte.
    std::string_view raw;
    /// Its name, unescaped, if it is a member of an object.
    std::string_view key;
    /// The number of elements or members.
    uint32_t size = 0;
    /// The number of values from this one to its last descendant.
    uint32_t span = 1;
    Type type = Type::null;
    bool hasEscapes = false;

    bool isNull() const { return type == Type::null; }
    bool isBoolean() const { return type == Type::boolean; }
    bool isNumber() const { return type == Type::number; }
    bool isString() const { return type == Type::string; }
    bool isArray() const { return type == Type::array; }
    bool isObject() const { return type == Type::object; }
    bool isTrue() const { return raw == "true"; }

    /// What stands between a string's quotes.
    std::string_view escapedText() const { return raw.substr(1, raw.size() - 2); }
    /// A string's characters; any other value's JSON. The view may point into `scratch`.
    std::string_view text(std::string& scratch) const;
    std::string text() const;

    /// The first member of that name; null if there is none or this isn't an object.
    const Value* find(std::string_view name) const;
    /// As find(), but a JSON null stands for a missing member.
    const Value& operator[](std::string_view name) const;
    /// An array's element, in linear time; null if there is none.
    const Value* element(size_t index) const;

    struct Iterator {
        const Value* at;
        const Value& operator*() const { return *at; }
        Iterator& operator++() {
            at += at->span;
            return *this;
        }
        bool operator==(const Iterator&) const = default;
    };
    /// The elements or members.
    Iterator begin() const { return {this + 1}; }
    Iterator end() const { return {this + span}; }
};

const Value& null();

/// A text that is followed by `padding` zero bytes, so that it can be parsed where it is.
struct PaddedText {
    static constexpr size_t padding = 64;
    std::string_view text;
};

/// Owns a copy of a JSON text and its values, which stay where they are when the Document is moved.
class Document {
public:
    /// Holds null.
    Document() = default;
    explicit Document(std::string_view text, size_t maxDepth = defaultMaxDepth);
    Document(Document&& other) noexcept = default;
    Document& operator=(Document&& other) noexcept = default;

    /// Replaces the content, reusing its memory. Throws SyntaxError, and then holds null.
    const Value& parse(std::string_view text, size_t maxDepth = defaultMaxDepth);

    /// The same without a copy, so the text must last as long as the values are used.
    const Value& parse(PaddedText padded, size_t maxDepth);

    const Value& root() const { return values_.empty() ? null() : values_.front(); }
    const Value& operator*() const { return root(); }
    const Value* operator->() const { return &root(); }
    const Value& operator[](std::string_view name) const { return root()[name]; }

private:
    std::vector<char> text_;
    std::vector<Value> values_;
    std::vector<std::unique_ptr<std::string>> unescapedKeys_;
};

/// Throws SyntaxError unless `text` is one JSON value. Needs less memory than a Document.
void validate(std::string_view text, size_t maxDepth = defaultMaxDepth);
void validate(PaddedText padded, size_t maxDepth);

bool isNumber(std::string_view text);

/// Appends valid JSON so that it fits one line: as it is if it has no line break, else without white space.
void appendOnOneLine(std::string& out, std::string_view json);

}  // namespace epc::json
