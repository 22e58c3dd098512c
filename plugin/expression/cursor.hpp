#pragma once

#include "support/json.hpp"
#include "support/text.hpp"

namespace epc::expression {

constexpr bool isWordCharacter(char c) {
    return isLetter(c) || isDigit(c) || c == '_' || !isAscii(c);
}

/// A place in a source text: the base of the parsers in this folder.
class Cursor {
protected:
    explicit Cursor(std::string_view source) : source_(source) {
        if (!isUtf8(source)) {
            throw SyntaxError(validUtf8Length(source), "the text isn't UTF-8");
        }
    }

    /// One level of nesting, for as long as it lives. The limit protects the stack, in evaluation too.
    class Level {
    public:
        explicit Level(Cursor& cursor) : depth_(cursor.depth_) {
            if (++depth_ > json::defaultMaxDepth) {
                cursor.fail(concat("the nesting is deeper than the limit of ", json::defaultMaxDepth));
            }
        }
        ~Level() { --depth_; }

    private:
        size_t& depth_;
    };

    bool atEnd() const { return at_ == source_.size(); }
    /// Zero past the end.
    char peek(size_t ahead = 0) const { return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0'; }
    std::string_view since(size_t start) const { return source_.substr(start, at_ - start); }

    bool skip(std::string_view expected) {
        const bool found = source_.substr(at_).starts_with(expected);
        at_ += found ? expected.size() : 0;
        return found;
    }

    template <class Predicate>
    std::string_view takeWhile(Predicate belongs) {
        const size_t start = at_;
        while (!atEnd() && belongs(peek())) {
            ++at_;
        }
        return since(start);
    }

    void skipSpace() { takeWhile(isSpace); }

    /// Skips white space and then the token, or nothing at all.
    bool skipToken(std::string_view token) {
        const size_t start = at_;
        skipSpace();
        const bool found = skip(token);
        at_ = found ? at_ : start;
        return found;
    }

    void expectToken(std::string_view token) {
        skipSpace();
        if (!skip(token)) {
            fail(concat("'", token, "' is expected"));
        }
    }

    /// What may be a number; the caller checks its form.
    std::string_view takeNumeral() {
        const size_t start = at_;
        skip("-");
        takeWhile([](char c) { return isDigit(c) || c == '.'; });
        if (skip("e") || skip("E")) {
            at_ += peek() == '+' || peek() == '-' ? 1 : 0;
        }
        takeWhile(isWordCharacter);
        return since(start);
    }

    [[noreturn]] void fail(const std::string& cause) const { throw SyntaxError(at_, cause); }

    std::string_view source_;
    size_t at_ = 0;

private:
    size_t depth_ = 0;
};

}  // namespace epc::expression
