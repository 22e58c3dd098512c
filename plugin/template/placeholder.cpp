#include "template/placeholder.hpp"

#include "support/text.hpp"

namespace epc::templates {
namespace {

using Source = Placeholder::Source;

bool isNameCharacter(char c) {
    return isLetter(c) || isDigit(c) || c == '_' || c == '-' || c == '@' || !isAscii(c);
}

class Reader {
public:
    Reader(std::string_view text, size_t at) : text_(text), start_(at), at_(at + 2) {}

    Placeholder read() {
        const char closer = text_[start_ + 1] == '<' ? '>' : '}';
        Placeholder placeholder;
        skipSpaces();
        placeholder.source = text_[start_] == '#' ? Source::named : skip('#') ? Source::variable : Source::parameter;
        std::string root = name();
        while (auto next = step()) {
            placeholder.path.push_back(std::move(*next));
        }
        placeholder.optional = skip('?');
        skipSpaces();
        if (!skip(closer)) {
            fail(concat("'", closer, "' is expected; write a name with spaces or signs as ${input[\"Unit price\"]}"));
        }
        if (placeholder.source == Source::parameter && root == "input") {
            root = takeColumn(placeholder);
        }
        placeholder.root = rows::Column(std::move(root));
        placeholder.spelling = text_.substr(start_, at_ - start_);
        return placeholder;
    }

private:
    std::string takeColumn(Placeholder& placeholder) const {
        auto& path = placeholder.path;
        const bool first = !path.empty() && path.front() == Placeholder::Step(size_t{0});
        path.erase(path.begin(), path.begin() + (first ? 1 : 0));
        if (path.empty()) {
            placeholder.source = first ? Source::firstRow : Source::input;
            return {};
        }
        if (!std::holds_alternative<std::string>(path.front())) {
            throw SyntaxError(start_, "of the input's rows, only the first can be named: ${input[0].Column}");
        }
        placeholder.source = first ? Source::firstCell : Source::cell;
        std::string column = std::get<std::string>(path.front());
        path.erase(path.begin());
        return column;
    }

    std::optional<Placeholder::Step> step() {
        if (skip('.')) {
            return name();
        }
        if (!skip('[')) {
            return std::nullopt;
        }
        Placeholder::Step inside;
        if (skip('"') || skip('\'')) {
            inside = quotedName(text_[at_ - 1]);
        } else if (const auto index = toNumber<size_t>(name())) {
            inside = *index;
        } else {
            fail("an index or a quoted name is expected in [ ]");
        }
        if (!skip(']')) {
            fail("']' is expected");
        }
        return inside;
    }

    std::string name() {
        const size_t begin = at_;
        while (at_ < text_.size() && isNameCharacter(text_[at_])) {
            ++at_;
        }
        if (at_ == begin) {
            fail("a name is expected; write $${ for a plain ${");
        }
        return std::string(text_.substr(begin, at_ - begin));
    }

    std::string quotedName(char quote) {
        std::string out;
        while (!skip(quote)) {
            skip('\\');
            if (at_ == text_.size()) {
                fail("a quoted name isn't closed");
            }
            out += text_[at_++];
        }
        return out;
    }

    bool skip(char expected) {
        const bool found = at_ < text_.size() && text_[at_] == expected;
        at_ += found ? 1 : 0;
        return found;
    }

    void skipSpaces() {
        while (skip(' ')) {
        }
    }

    [[noreturn]] void fail(const std::string& cause) const { throw SyntaxError(at_, "in a placeholder, " + cause); }

    std::string_view text_;
    size_t start_;
    size_t at_;
};

// Only `$<input` is special in the second spelling, and `#{` only around a name, so prices and tags stay text.
bool startsPlaceholder(std::string_view text) {
    const auto nameEnd = [&] {
        size_t end = 2;
        while (end < text.size() && isNameCharacter(text[end])) {
            ++end;
        }
        return end;
    };
    if (text.starts_with("$<")) {
        return text.substr(2, nameEnd() - 2) == "input";
    }
    if (text.starts_with("#{")) {
        return nameEnd() > 2 && text.substr(nameEnd(), 1).find_first_of("}.[?") == 0;
    }
    return text.starts_with("${");
}

}  // namespace

std::optional<Placeholder> readPlaceholder(std::string_view text, size_t at) {
    return startsPlaceholder(text.substr(at)) ? std::optional(Reader(text, at).read()) : std::nullopt;
}

bool startsEscape(std::string_view text, size_t at) {
    const std::string_view three = text.substr(at, 3);
    return three == "$${" || three == "$$<";
}

}  // namespace epc::templates
