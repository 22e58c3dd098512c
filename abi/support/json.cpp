#include "support/json.hpp"

#include <simdjson.h>

#include <algorithm>
#include <cstring>

#include "support/text.hpp"

namespace epc::json {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr size_t largeText = 1 << 20;
static_assert(PaddedText::padding >= simdjson::SIMDJSON_PADDING);

std::optional<char32_t> hexQuad(std::string_view text) {
    uint32_t unit = 0;
    const bool whole =
        text.size() >= 4 && std::from_chars(text.data(), text.data() + 4, unit, 16).ptr == text.data() + 4;
    return whole ? std::optional<char32_t>(unit) : std::nullopt;
}

/// What a backslash and this letter stand for; 0 if nothing.
char unescaped(char letter) {
    switch (letter) {
        case '"':
        case '\\':
        case '/':
            return letter;
        case 'b':
            return '\b';
        case 'f':
            return '\f';
        case 'n':
            return '\n';
        case 'r':
            return '\r';
        case 't':
            return '\t';
        default:
            return 0;
    }
}

// simdjson refuses half a surrogate pair, which JSON allows and servers send when they cut text. Here it is U+FFFD.
void appendUnescaped(std::string& out, std::string_view text) {
    for (size_t at = 0; (at = text.find('\\')) != std::string_view::npos;) {
        out += text.substr(0, at);
        const char letter = text[at + 1];
        text.remove_prefix(at + 2);
        if (letter != 'u') {
            out += unescaped(letter);
            continue;
        }
        char32_t point = *hexQuad(text);
        text.remove_prefix(4);
        const char32_t low = text.starts_with("\\u") ? *hexQuad(text.substr(2)) : 0;
        if (point >> 10 == 0x36 && low >> 10 == 0x37) {
            point = 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF));
            text.remove_prefix(6);
        }
        appendUtf8(out, point >> 11 == 0x1B ? 0xFFFD : point);
    }
    out += text;
}

PaddedText copyPadded(std::vector<char>& buffer, std::string_view text) {
    if (buffer.size() < text.size() + simdjson::SIMDJSON_PADDING) {
        buffer.resize(text.size() + simdjson::SIMDJSON_PADDING);
    }
    text.copy(buffer.data(), text.size());
    std::memset(buffer.data() + text.size(), 0, simdjson::SIMDJSON_PADDING);
    return {{buffer.data(), text.size()}};
}

// simdjson's on-demand parser checks only what is visited, so this visits every key and token.
class Walker {
public:
    Walker(PaddedText padded, size_t maxDepth, std::vector<Value>* values,
           std::vector<std::unique_ptr<std::string>>* keys)
        : text_(padded.text), maxDepth_(maxDepth), values_(values), keys_(keys) {}

    void walk() {
        // A parser keeps its buffers, so one that has seen a large text isn't kept.
        thread_local ondemand::parser kept;
        ondemand::parser large;
        ondemand::parser& parser = text_.size() <= largeText ? kept : large;
        const size_t capacity = text_.size() + simdjson::SIMDJSON_PADDING;
        if (const auto error = parser.iterate(text_.data(), text_.size(), capacity).get(document_)) {
            failUnscanned(error);
        }
        const std::string_view whole = trim(text_);
        const char* end = nullptr;
        if (whole.front() == '{' || whole.front() == '[') {
            // Without this, simdjson reads past the last token of a text that is cut short.
            if (whole.back() != (whole.front() == '{' ? '}' : ']')) {
                fail(whole.end(),
                     concat("the text doesn't end with the bracket that closes its first '", whole.front(), "'"));
            }
            ondemand::value root = take(document_.get_value());
            end = visit(root, {}, 1);
        } else {
            end = scalar(trim(take(document_.raw_json_token())), {});
        }
        if (end != whole.end()) {
            fail(skipSpace(end), "more text follows the value");
        }
    }

private:
    [[noreturn, gnu::noinline]] void fail(const char* at, const std::string& cause) const {
        throw SyntaxError(std::min(static_cast<size_t>(at - text_.data()), text_.size()), cause);
    }

    // simdjson's first pass gives no position.
    [[noreturn]] void failUnscanned(simdjson::error_code error) const {
        if (error == simdjson::UTF8_ERROR) {
            throw SyntaxError(validUtf8Length(text_), "the text isn't UTF-8");
        }
        const char* opening = nullptr;
        for (const char* at = text_.begin(); at < text_.end(); ++at) {
            if (*at == '"') {
                opening = opening != nullptr ? nullptr : at;
            } else if (*at == '\\') {
                ++at;
            } else if (opening != nullptr && static_cast<unsigned char>(*at) < ' ') {
                fail(at, "a string isn't closed, or holds a line break or control character that isn't escaped");
            }
        }
        if (opening != nullptr) {
            fail(opening, "a string isn't closed");
        }
        fail(text_.begin(), error == simdjson::EMPTY ? "there is no value" : simdjson::error_message(error));
    }

    template <class T>
    auto& take(simdjson::simdjson_result<T>& result) {
        if (result.error() != simdjson::SUCCESS) [[unlikely]] {
            fail(unexpectedToken(), "a comma, colon, bracket or quoted name is missing or out of place");
        }
        return result.value_unsafe();
    }

    template <class T>
    T take(simdjson::simdjson_result<T>&& result) {
        return take(result);
    }

    const char* unexpectedToken() const {
        const char* at = skipSpace(reached_);
        return at < text_.end() && *at == ',' ? skipSpace(at + 1) : at;
    }

    const char* skipSpace(const char* at) const {
        while (at < text_.end() && isSpace(*at)) {
            ++at;
        }
        return at;
    }

    bool checkEscapes(std::string_view text) const {
        size_t at = text.find('\\');
        const bool any = at != std::string_view::npos;
        for (; at != std::string_view::npos; at = text.find('\\', at + 2)) {
            const char letter = text[at + 1];
            if (letter == 'u' ? !hexQuad(text.substr(at + 2)) : unescaped(letter) == 0) {
                fail(text.data() + at, "a backslash starts no valid escape");
            }
        }
        return any;
    }

    [[gnu::always_inline]] const char* scalar(std::string_view token, std::string_view key) {
        Type type = Type::null;
        bool hasEscapes = false;
        if (token.starts_with('"')) {
            type = Type::string;
            hasEscapes = hasBackslash_ && checkEscapes(token.substr(1, token.size() - 2));
        } else if (isNumber(token)) {
            type = Type::number;
        } else if (token == "true" || token == "false") {
            type = Type::boolean;
        } else if (token != "null") {
            // Not quoted: the token might be part of a secret.
            fail(token.data(), "a value is expected: quoted text, a number, true, false, null, [ or {");
        }
        if (values_ != nullptr) {
            // Built in place: copying a struct that was just written field by field stalls the processor.
            Value& value = values_->emplace_back();
            value.raw = token;
            value.key = key;
            value.type = type;
            value.hasEscapes = hasEscapes;
        }
        return reached_ = token.end();
    }

    std::string_view keyOf(ondemand::field& field) {
        const char* begin = field.key().raw();
        const char* end = field.value().raw_json_token().data();
        while (*--end != '"') {
        }
        const std::string_view key(begin, end);
        if (!hasBackslash_ || !checkEscapes(key) || keys_ == nullptr) {
            return key;
        }
        appendUnescaped(*keys_->emplace_back(std::make_unique<std::string>()), key);
        return *keys_->back();
    }

    /// Returns where the value ends.
    [[gnu::always_inline]] const char* visit(ondemand::value& value, std::string_view key, size_t depth) {
        const std::string_view token = value.raw_json_token();
        if (token.data() >= text_.end()) {
            fail(text_.end(), "the text ends inside an array or object");
        }
        if (token.front() == '"') {
            take(value.get_raw_json_string());  // left unread, a string before a colon would pass for a key
        }
        return token.front() == '{' || token.front() == '[' ? container(value, token, key, depth)
                                                            : scalar(trim(token), key);
    }

    [[gnu::flatten]] const char* container(ondemand::value& value, std::string_view token, std::string_view key,
                                           size_t depth) {
        const bool isObject = token.front() == '{';
        if (depth > maxDepth_) {
            fail(token.data(), concat("the nesting is deeper than the limit of ", maxDepth_, " (MaxDepth)"));
        }
        const size_t index = values_ != nullptr ? values_->size() : 0;
        if (values_ != nullptr) {
            values_->emplace_back();
        }
        reached_ = token.data() + 1;
        uint32_t size = 0;
        if (isObject) {
            for (auto member : take(value.get_object())) {
                ondemand::field& field = take(member);
                visit(field.value(), keyOf(field), depth + 1);
                ++size;
            }
        } else {
            for (auto element : take(value.get_array())) {
                visit(take(element), {}, depth + 1);
                ++size;
            }
        }
        reached_ = skipSpace(reached_) + 1;
        if (values_ != nullptr) {
            Value& whole = (*values_)[index];
            whole.raw = {token.data(), reached_};
            whole.key = key;
            whole.size = size;
            whole.span = static_cast<uint32_t>(values_->size() - index);
            whole.type = isObject ? Type::object : Type::array;
        }
        return reached_;
    }

    std::string_view text_;
    size_t maxDepth_;
    std::vector<Value>* values_;
    std::vector<std::unique_ptr<std::string>>* keys_;
    ondemand::document document_;
    const bool hasBackslash_ = text_.find('\\') != std::string_view::npos;
    const char* reached_ = text_.data();
};

}  // namespace

std::string_view describe(Type type) {
    static constexpr std::string_view names[] = {"null", "true or false", "a number", "text", "an array", "an object"};
    return names[static_cast<size_t>(type)];
}

const Value& null() {
    static constexpr Value value{"null"};
    return value;
}

std::string_view Value::text(std::string& scratch) const {
    if (!hasEscapes) {
        return isString() ? escapedText() : raw;
    }
    scratch.clear();
    appendUnescaped(scratch, escapedText());
    return scratch;
}

std::string Value::text() const {
    std::string scratch;
    return std::string(text(scratch));
}

const Value* Value::find(std::string_view name) const {
    if (isObject()) {
        for (const Value& member : *this) {
            if (member.key == name) {
                return &member;
            }
        }
    }
    return nullptr;
}

const Value& Value::operator[](std::string_view name) const {
    const Value* member = find(name);
    return member != nullptr ? *member : null();
}

const Value* Value::element(size_t index) const {
    if (!isArray() || index >= size) {
        return nullptr;
    }
    Iterator at = begin();
    while (index-- > 0) {
        ++at;
    }
    return &*at;
}

Document::Document(std::string_view text, size_t maxDepth) {
    parse(text, maxDepth);
}

const Value& Document::parse(std::string_view text, size_t maxDepth) {
    return parse(copyPadded(text_, text), maxDepth);
}

const Value& Document::parse(PaddedText padded, size_t maxDepth) {
    values_.clear();
    unescapedKeys_.clear();
    try {
        // A vector that grows holds two copies for a moment. Most values follow a comma, and unused room costs nothing.
        if (const std::string_view text = padded.text; text.size() > largeText) {
            const auto commas = static_cast<size_t>(std::count(text.begin(), text.end(), ','));
            values_.reserve(std::min(2 * commas, text.size() / 8));
        }
        Walker(padded, maxDepth, &values_, &unescapedKeys_).walk();
    } catch (...) {
        values_.clear();
        throw;
    }
    return root();
}

void validate(std::string_view text, size_t maxDepth) {
    std::vector<char> buffer;
    validate(copyPadded(buffer, text), maxDepth);
}

void validate(PaddedText padded, size_t maxDepth) {
    Walker(padded, maxDepth, nullptr, nullptr).walk();
}

bool isNumber(std::string_view text) {
    const char* at = text.begin();
    const auto skip = [&](char one, char other) { return at != text.end() && (*at == one || *at == other) && ++at; };
    const auto digits = [&] {
        const char* first = at;
        while (at != text.end() && isDigit(*at)) {
            ++at;
        }
        return at != first;
    };
    skip('-', '-');
    if (!(skip('0', '0') || digits()) || (skip('.', '.') && !digits())) {
        return false;
    }
    if (skip('e', 'E')) {
        skip('+', '-');
        return digits() && at == text.end();
    }
    return at == text.end();
}

void appendOnOneLine(std::string& out, std::string_view json) {
    json = trim(json);
    if (isOneLine(json)) {
        out += json;
        return;
    }
    const size_t start = out.size();
    out.resize(start + json.size() + simdjson::SIMDJSON_PADDING);
    size_t length = 0;
    if (const auto error = simdjson::minify(json.data(), json.size(), out.data() + start, length)) {
        throw Error(simdjson::error_message(error));
    }
    out.resize(start + length);
}

}  // namespace epc::json
