#include "expression/regex.hpp"

#include <re2/re2.h>

#include "expression/cursor.hpp"

namespace epc::expression {
namespace {

bool isOneOf(char c, std::string_view characters) {
    return characters.find(c) != std::string_view::npos;
}

void checkLength(std::string_view pattern) {
    constexpr size_t maxBytes = 4096;
    if (pattern.size() > maxBytes) {
        throw Error(concat("a pattern is longer than the limit of ", maxBytes, " bytes"));
    }
}

/// Rewrites an I-Regexp for RE2, which would accept more and read '.' differently.
class Translator : Cursor {
public:
    explicit Translator(std::string_view pattern) : Cursor(pattern) {}

    /// Nothing if the pattern isn't valid.
    std::optional<std::string> translate() {
        while (!atEnd()) {
            if (!piece()) {
                return std::nullopt;
            }
        }
        return openGroups_ == 0 ? std::optional(out_) : std::nullopt;
    }

private:
    bool piece() {
        if (skip("(")) {
            ++openGroups_;
            out_ += "(?:";
            return true;
        }
        return copy("|") || (atom() && quantifier());
    }

    bool atom() {
        if (copy(")")) {
            return --openGroups_ >= 0;
        }
        if (skip(".")) {
            out_ += "[^\\n\\r]";
            return true;
        }
        return copy("[") ? characterClass() : category() || character("*+?{}]");
    }

    bool quantifier() {
        if (copy("*") || copy("+") || copy("?") || !copy("{")) {
            return true;
        }
        const bool hasMinimum = count();
        if (copy(",")) {
            count();
        }
        return hasMinimum && copy("}");
    }

    // RE2 would read {01} as plain text.
    bool count() {
        while (peek() == '0' && isDigit(peek(1))) {
            ++at_;
        }
        const std::string_view digits = takeWhile(isDigit);
        constexpr size_t digitsPastRe2Limit = 5;
        out_ += digits.substr(0, digitsPastRe2Limit);
        return !digits.empty();
    }

    bool characterClass() {
        copy("^");
        for (bool first = true; first || !copy("]"); first = false) {
            if ((first || peek(1) == ']') && skip("-")) {
                out_ += "\\-";
            } else if (!category() && !range()) {
                return false;
            }
        }
        return true;
    }

    bool range() { return character("-[]") && (peek(1) == ']' || !copy("-") || character("-[]")); }

    bool category() {
        const size_t start = at_;
        if (!skip("\\p{") && !skip("\\P{")) {
            return false;
        }
        const std::string_view name = takeWhile(isLetter);
        if (name == "Cn") {
            throw Error("the category Cn isn't supported in a pattern");
        }
        // Which short names exist is left to RE2; its scripts, such as Greek and Yi, aren't part of I-Regexp.
        if (name.empty() || name.size() > 2 || name == "Yi" || name == "Cs" || !skip("}")) {
            at_ = start;
            return false;
        }
        out_ += since(start);
        return true;
    }

    bool character(std::string_view reserved) {
        const size_t start = at_;
        if (skip("\\") ? !isOneOf(peek(), "()*+-.?[\\]^nrt{|}") : atEnd() || isOneOf(peek(), reserved)) {
            return false;
        }
        ++at_;
        takeWhile(isUtf8Continuation);
        out_ += since(start);
        return true;
    }

    bool copy(std::string_view expected) {
        const bool found = skip(expected);
        out_ += found ? expected : "";
        return found;
    }

    std::string out_;
    int openGroups_ = 0;
};

}  // namespace

Regex::Regex(const std::string& re2Syntax, size_t positions, Budget& budget) {
    RE2::Options options(RE2::Quiet);
    options.set_dot_nl(true);
    auto compiled = std::make_shared<const RE2>(re2Syntax, options);
    const auto instructions = static_cast<size_t>(std::max(compiled->ProgramSize(), 0));
    // A category such as \p{L} is costly to read, even in a pattern that then proves invalid.
    const auto categories = static_cast<size_t>(std::count(re2Syntax.begin(), re2Syntax.end(), '{'));
    budget.spend(200 + 32 * (instructions + re2Syntax.size()) + 4000 * categories);
    if (compiled->error_code() == RE2::ErrorBadCharRange) {
        return;
    }
    if (!compiled->ok()) {
        throw Error("a pattern is past the limit of 1000 repeats or of 8 MiB compiled, or its repeats are reversed");
    }
    // At worst, each byte of the text advances each position in the pattern.
    stepsPerByte_ = 1 + std::min(positions, instructions) / 4;
    compiled_ = std::move(compiled);
}

Regex Regex::fromIRegexp(std::string_view pattern, Budget& budget) {
    checkLength(pattern);
    const auto translated = Translator(pattern).translate();
    if (!translated) {
        return {};
    }
    const bool repeats = std::adjacent_find(pattern.begin(), pattern.end(),
                                            [](char a, char b) { return a == '{' && isDigit(b); }) != pattern.end();
    return {*translated, repeats ? SIZE_MAX : pattern.size(), budget};
}

Regex Regex::fromLike(std::string_view pattern, Budget& budget) {
    checkLength(pattern);
    std::string translated;
    for (size_t at = 0; at < pattern.size(); ++at) {
        if (pattern[at] == '%' || pattern[at] == '_') {
            translated += pattern[at] == '%' ? ".*" : ".";
            continue;
        }
        at += pattern[at] == '\\' && at + 1 < pattern.size() && isOneOf(pattern[at + 1], "%_\\") ? 1 : 0;
        translated += RE2::QuoteMeta({&pattern[at], 1});
    }
    return {translated, pattern.size(), budget};
}

bool Regex::matches(std::string_view text, Extent extent, Budget& budget) const {
    budget.spend(stepsPerByte_ * text.size());
    return compiled_ != nullptr &&
           (extent == Extent::whole ? RE2::FullMatch(text, *compiled_) : RE2::PartialMatch(text, *compiled_));
}

}  // namespace epc::expression
