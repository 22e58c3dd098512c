#include "expression/json_path_syntax.hpp"

namespace epc::expression::jsonpath {
namespace {

using Kind = Term::Kind;

struct Function {
    std::string_view name;
    Kind kind;
    size_t arguments;
};
constexpr Function functions[] = {{"length", Kind::length, 1},
                                  {"count", Kind::count, 1},
                                  {"value", Kind::value, 1},
                                  {"match", Kind::match, 2},
                                  {"search", Kind::search, 2}};

bool givesValue(const Term& term) {
    return term.kind == Kind::query ? term.query.singular : term.kind <= Kind::value;
}

Term wrap(Kind kind, Term&& operand) {
    Term term{kind};
    term.operands.push_back(std::move(operand));
    return term;
}

class Parser : Cursor {
public:
    Parser(std::string_view source, JsonPath::Names names, Budget& budget)
        : Cursor(source), names_(names), budget_(budget) {}

    Query wholeQuery() {
        Query query;
        if (!skip("$")) {
            addSegment(query, {}, shorthand("a JSONPath starts with '$' or a member's name"));
        }
        segments(query);
        if (!atEnd()) {
            fail("'.' or '[' is expected; write a name with spaces or signs as $[\"Unit price\"]");
        }
        return query;
    }

    Condition wholeCondition() {
        Term term = logical(Kind::any);
        skipSpace();
        if (!atEnd()) {
            fail("==, !=, <, <=, >, >=, && or || is expected");
        }
        return {std::move(term), std::move(rootNames_)};
    }

private:
    void segments(Query& query) {
        while (true) {
            Segment segment{skipToken("..")};
            if (segment.descends ? skip("[") : skipToken("[")) {
                Selector last = selector();
                for (; skipToken(","); last = selector()) {
                    segment.selectors.push_back(std::move(last));
                }
                expectToken("]");
                addSegment(query, std::move(segment), std::move(last));
            } else if (segment.descends || skipToken(".")) {
                addSegment(query, std::move(segment),
                           skip("*") ? Selector(Wildcard{}) : shorthand("a name or '*' is expected after the dot"));
            } else {
                return;
            }
        }
    }

    static void addSegment(Query& query, Segment&& segment, Selector&& last) {
        query.singular = query.singular && !segment.descends && segment.selectors.empty() &&
                         (std::holds_alternative<std::string>(last) || std::holds_alternative<int64_t>(last));
        segment.selectors.push_back(std::move(last));
        query.segments.push_back(std::move(segment));
    }

    Selector shorthand(const char* complaint) {
        if (isDigit(peek()) || !isWordCharacter(peek(peek() == '@' ? 1 : 0))) {
            fail(complaint);
        }
        return memberName(takeWhile(isNameCharacter));
    }

    Selector memberName(std::string_view name) const {
        return names_ == JsonPath::Names::lowerCase ? toLower(name) : std::string(name);
    }

    Selector selector() {
        skipSpace();
        if (peek() == '\'' || peek() == '"') {
            return memberName(quoted()->text());
        }
        if (skip("*")) {
            return Wildcard{};
        }
        if (skip("?")) {
            ++filters_;
            auto filter = std::make_unique<Term>(logical(Kind::any));
            --filters_;
            return filter;
        }
        const auto start = integer();
        if (skipToken(":")) {
            return Slice{start, integer(), skipToken(":") ? integer().value_or(1) : 1};
        }
        if (!start) {
            fail("a quoted name, an index, a slice, '*' or '?' is expected");
        }
        return *start;
    }

    std::optional<int64_t> integer() {
        constexpr int64_t largest = (int64_t{1} << 53) - 1;
        skipSpace();
        if (!isDigit(peek()) && peek() != '-') {
            return std::nullopt;
        }
        const size_t start = at_;
        const auto number = toNumber<int64_t>(takeNumeral());
        if (!number || *number > largest || *number < -largest || concat(*number) != since(start)) {
            throw SyntaxError(start, "an index is a whole number below 2^53, with no leading zero");
        }
        return number;
    }

    /// Rewrites the string as JSON, whose escapes are the same but for the quotes.
    json::Document quoted() {
        const size_t start = at_;
        const char quote = source_[at_++];
        std::string text = "\"";
        while (!skip({&quote, 1})) {
            if (atEnd()) {
                throw SyntaxError(start, "a string isn't closed");
            }
            if (static_cast<unsigned char>(peek()) < ' ') {
                fail("a control character in a string must be escaped");
            }
            if (peek() == '\\' && peek(1) != quote) {
                text += escape();
                continue;
            }
            skip("\\");
            append(text, peek() == '"' ? "\\" : "", peek());
            ++at_;
        }
        return json::Document(text + '"');
    }

    std::string_view escape() {
        const size_t start = at_;
        if (std::string_view("bfnrt/\\").find(peek(1)) != std::string_view::npos) {
            at_ += 2;
            return since(start);
        }
        constexpr unsigned highSurrogate = 0xD800 >> 10;
        constexpr unsigned lowSurrogate = 0xDC00 >> 10;
        const unsigned block = codeUnit() >> 10;
        if (block == lowSurrogate || (block == highSurrogate && codeUnit() >> 10 != lowSurrogate)) {
            throw SyntaxError(start, "half of a surrogate pair stands alone");
        }
        return since(start);
    }

    unsigned codeUnit() {
        unsigned unit = 0;
        const std::string_view hex = skip("\\u") ? source_.substr(at_, 4) : "";
        if (hex.size() != 4 || std::from_chars(hex.begin(), hex.end(), unit, 16).ptr != hex.end()) {
            fail("a valid escape is expected");
        }
        at_ += 4;
        return unit;
    }

    /// Operands joined by || or, one level down, by &&.
    Term logical(Kind kind) {
        Term joined{kind};
        do {
            joined.operands.push_back(kind == Kind::any ? logical(Kind::all) : basic());
        } while (skipToken(kind == Kind::any ? "||" : "&&"));
        return std::move(joined.operands.size() == 1 ? joined.operands.front() : joined);
    }

    Term basic() {
        const Level level(*this);
        const bool negated = skipToken("!");
        Term term;
        if (skipToken("(")) {
            term = logical(Kind::any);
            expectToken(")");
        } else {
            term = testOrComparison(negated);
        }
        return negated ? wrap(Kind::negation, std::move(term)) : std::move(term);
    }

    Term testOrComparison(bool negated) {
        skipSpace();
        const size_t start = at_;
        Term left = operand();
        for (const Comparator& comparator : comparators) {
            if (skipToken(comparator.spelling)) {
                if (negated) {
                    throw SyntaxError(start, "a comparison after '!' needs parentheses");
                }
                requireValue(left, start);
                Term comparison = wrap(Kind::comparison, std::move(left));
                comparison.comparator = &comparator;
                comparison.operands.push_back(argument(false));
                return comparison;
            }
        }
        if (left.kind != Kind::query && givesValue(left)) {
            throw SyntaxError(start, "this value must be compared with another");
        }
        return left;
    }

    static void requireValue(const Term& term, size_t start) {
        if (!givesValue(term)) {
            throw SyntaxError(start, "one value is expected, not a test or a path that can match several");
        }
    }

    Term argument(bool isQuery) {
        skipSpace();
        const size_t start = at_;
        Term term = operand();
        if (!isQuery) {
            requireValue(term, start);
        } else if (term.kind != Kind::query) {
            throw SyntaxError(start, "a path is expected");
        }
        return term;
    }

    Term operand() {
        const size_t start = at_;
        Term term;
        if (skip("$") || skip("@")) {
            term.kind = Kind::query;
            term.query.relative = source_[start] == '@' && filters_ > 0;
            segments(term.query);
            noteRootNames(term.query);
        } else if (peek() == '\'' || peek() == '"') {
            term.literal = std::make_unique<json::Document>(quoted());
        } else {
            const std::string_view word = isLetter(peek()) ? takeWhile(isWordCharacter) : takeNumeral();
            if (skip("(")) {
                return call(word, start);
            }
            if (word != "true" && word != "false" && word != "null" && !json::isNumber(word)) {
                throw SyntaxError(start, "a path, a function, a string, a number, true, false or null is expected");
            }
            term.literal = std::make_unique<json::Document>(word);
        }
        return term;
    }

    Term call(std::string_view name, size_t start) {
        const Level level(*this);
        const auto* function = std::find_if(std::begin(functions), std::end(functions),
                                            [&](const Function& known) { return known.name == name; });
        if (function == std::end(functions)) {
            throw SyntaxError(start, "the functions of JSONPath are length, count, value, match and search");
        }
        Term term = wrap(function->kind, argument(function->kind == Kind::count || function->kind == Kind::value));
        if (function->arguments == 2) {
            expectToken(",");
            term.operands.push_back(argument(false));
            compilePattern(term, start);
        }
        expectToken(")");
        return term;
    }

    void compilePattern(Term& call, size_t start) try {
        const auto& literal = call.operands.back().literal;
        if (literal != nullptr && literal->root().isString()) {
            call.regex = Regex::fromIRegexp(literal->root().text(), budget_);
        }
    } catch (const Error& error) {
        throw SyntaxError(start, error.what());
    }

    void noteRootNames(const Query& query) {
        if (query.relative || query.segments.empty() || query.segments.front().descends) {
            return;
        }
        for (const Selector& selector : query.segments.front().selectors) {
            if (const auto* name = std::get_if<std::string>(&selector)) {
                rootNames_.push_back(*name);
            }
        }
    }

    JsonPath::Names names_;
    Budget& budget_;
    size_t filters_ = 0;
    std::vector<std::string> rootNames_;
};

}  // namespace

Query parseQuery(std::string_view source, JsonPath::Names names, Budget& budget) {
    return Parser(source, names, budget).wholeQuery();
}

Condition parseCondition(std::string_view source) {
    Budget budget;
    return Parser(source, JsonPath::Names::exact, budget).wholeCondition();
}

}  // namespace epc::expression::jsonpath
