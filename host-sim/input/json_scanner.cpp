#include "input/json_scanner.hpp"

#include "support/json_nesting.hpp"
#include "support/json_writer.hpp"

namespace epc::sim {
namespace {

[[noreturn]] void failExpecting(TextSource& source, std::string_view expected) {
    source.fail(concat("expected ", expected, ", not '", excerpt(source.text().substr(0, 1)), "'"));
}

size_t wordLength(TextSource& source) {
    constexpr std::string_view enders = " \t\r\n,:]}";
    size_t length = 0;
    while (source.has(length) && enders.find(source.text()[length]) == std::string_view::npos) {
        ++length;
    }
    if (length == 0) {
        failExpecting(source, "a JSON value");
    }
    return length;
}

}  // namespace

bool skipSpace(TextSource& source) {
    while (source.has(0)) {
        if (!isSpace(source.text().front())) {
            return true;
        }
        source.take(1);
    }
    return false;
}

char nextToken(TextSource& source) {
    if (!skipSpace(source)) {
        source.fail("the file is cut off: it ends inside a JSON array or object");
    }
    return source.text().front();
}

size_t valueLength(TextSource& source) {
    const char first = nextToken(source);
    if (first != '{' && first != '[' && first != '"') {
        return wordLength(source);
    }
    json::Nesting nesting;
    for (size_t length = 0; source.has(length);) {
        for (const std::string_view text = source.text(); length < text.size();) {
            const char c = text[length++];
            nesting.pass(c);
            if (nesting.inString && isLineBreak(c)) {
                source.take(length - 1);
                source.fail("a string isn't closed, or holds a line break that isn't escaped");
            }
            if (!nesting.inString && nesting.depth == 0) {
                return length;
            }
            if (nesting.inString && !nesting.escaped) {
                length += json::lengthWithoutEscapes(text.substr(length));
            }
        }
    }
    source.fail("the file is cut off: it ends inside the JSON value that starts here");
}

Items::Items(TextSource& source) : source_(source), closer_(nextToken(source) == '[' ? ']' : '}') {
    source.take(1);
}

bool Items::find() {
    if (state_ == State::opened || state_ == State::afterItem) {
        const char token = nextToken(source_);
        if (token != closer_ && token != ',' && state_ == State::afterItem) {
            failExpecting(source_, concat("',' or '", closer_, "'"));
        }
        source_.take(token == closer_ || state_ == State::afterItem ? 1 : 0);
        state_ = token == closer_ ? State::closed : State::atItem;
    }
    if (state_ == State::atItem && nextToken(source_) == closer_) {
        failExpecting(source_, "a value after the last comma");
    }
    return state_ == State::atItem;
}

std::optional<std::string> Items::nextKey() {
    if (!find()) {
        return std::nullopt;
    }
    if (nextToken(source_) != '"') {
        failExpecting(source_, "a name in quotes");
    }
    const std::string_view quoted = source_.take(valueLength(source_));
    std::string key(quoted.substr(1, quoted.size() - 2));
    if (nextToken(source_) != ':') {
        failExpecting(source_, "':'");
    }
    source_.take(1);
    nextToken(source_);
    taken();
    return key;
}

}  // namespace epc::sim
