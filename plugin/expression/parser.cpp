#include "expression/cursor.hpp"
#include "expression/numeral.hpp"
#include "expression/program.hpp"

namespace epc::expression {
namespace {

template <class... Nodes>
Node make(Evaluator* evaluator, Nodes&&... operands) {
    Node node{evaluator};
    (node.operands.push_back(std::forward<Nodes>(operands)), ...);
    return node;
}

Node constant(Type type, std::string text) {
    return {.evaluator = evaluators::constant, .text = std::move(text), .type = type};
}

Node negatedIf(bool negated, Node&& node) {
    return negated ? make(evaluators::negation, std::move(node)) : std::move(node);
}

Node unwrapIfAlone(Node&& chain) {
    return std::move(chain.operands.size() == 1 ? chain.operands.front() : chain);
}

const Builtin& lookUp(std::span<const Builtin> table, std::string_view what, std::string_view name, size_t offset) {
    std::vector<std::string_view> names;
    for (const Builtin& builtin : table) {
        if (equalsIgnoringCase(builtin.name, name)) {
            return builtin;
        }
        names.push_back(builtin.name);
    }
    throw SyntaxError(offset, concat("there is no ", what, " \"", excerpt(name), '"', suggestion(name, names)));
}

// A run of operators of one rank is one node, so a long run doesn't make the tree deep.
class Parser : Cursor {
public:
    explicit Parser(Program& program) : Cursor(program.source), program_(program) { budget_.cover(source_.size()); }

    Node whole() {
        Node root = logical(evaluators::any);
        skipSpace();
        if (!atEnd()) {
            fail("an operator such as =, AND or OR is expected, or the end");
        }
        return root;
    }

private:
    /// Operands joined by OR or, one level down, by AND.
    /// Inlined into itself, it would double the stack that each level of nesting takes.
    [[gnu::noinline]] Node logical(Evaluator* connective) {
        const bool isOr = connective == evaluators::any;
        Node chain{connective};
        do {
            chain.operands.push_back(isOr ? logical(evaluators::all) : negation());
        } while (skipKeyword(isOr ? "OR" : "AND"));
        return unwrapIfAlone(std::move(chain));
    }

    Node negation() {
        const Level level(*this);
        return skipKeyword("NOT") ? make(evaluators::negation, negation()) : predicate(arithmetic(sums));
    }

    Node predicate(Node&& left) {
        if (const Comparator* found = comparator()) {
            Node node = make(evaluators::comparison, std::move(left), arithmetic(sums));
            node.detail = found;
            return node;
        }
        const bool is = skipKeyword("IS");
        const bool negated = skipKeyword("NOT");
        if (is) {
            expectKeyword("NULL");
            return negatedIf(negated, make(evaluators::isNull, std::move(left)));
        }
        if (skipKeyword("IN")) {
            return negatedIf(negated, withArguments(make(evaluators::in, std::move(left))));
        }
        if (skipKeyword("LIKE")) {
            Node node = make(evaluators::like, std::move(left), arithmetic(sums));
            preparePattern(node.operands[1], Dialect::like);
            return negatedIf(negated, std::move(node));
        }
        if (negated) {
            fail("IN or LIKE is expected");
        }
        return std::move(left);
    }

    const Comparator* comparator() {
        if (skipToken("<>")) {
            return &inequality;
        }
        for (const Comparator& candidate : comparators) {
            if (skipToken(candidate.spelling)) {
                return &candidate;
            }
        }
        return skipToken("=") ? &equality : nullptr;
    }

    static constexpr std::string_view sums = "+-";
    static constexpr std::string_view products = "*/%";

    Node arithmetic(std::string_view signs) {
        Node chain{evaluators::arithmetic};
        while (true) {
            chain.operands.push_back(signs == sums ? arithmetic(products) : signedOperand());
            skipSpace();
            if (signs.find(peek()) == std::string_view::npos) {
                return unwrapIfAlone(std::move(chain));
            }
            chain.text += source_[at_++];
        }
    }

    Node signedOperand() {
        skipSpace();
        const char sign = peek();
        if (sign != '+' && (sign != '-' || isDigit(peek(1)))) {
            return operand();
        }
        const Level level(*this);
        ++at_;
        Node node = make(evaluators::arithmetic, constant(Type::number, "0"), signedOperand());
        node.text = sign;
        return node;
    }

    Node operand() {
        if (skip("(")) {
            Node inner = logical(evaluators::any);
            expectToken(")");
            return inner;
        }
        const size_t start = at_;
        Node node = isLetter(peek()) ? named() : peek() == '\'' ? string() : placeholderOrNumber();
        node.spelling = since(start);
        return node;
    }

    Node placeholderOrNumber() {
        if (auto node = placeholder()) {
            return std::move(*node);
        }
        const size_t start = at_;
        auto number = numberIn(takeNumeral());
        if (!number) {
            throw SyntaxError(
                start, source_.substr(start, 1) == "\"" ? "text is written in single quotes" : "a value is expected");
        }
        return constant(Type::number, std::move(*number));
    }

    std::optional<Node> placeholder() {
        auto found = templates::readPlaceholder(source_, at_);
        if (!found) {
            return std::nullopt;
        }
        at_ += found->spelling.size();
        program_.placeholders.push_back(*found);
        return Node{.evaluator = evaluators::placeholder,
                    .detail = std::make_unique<templates::Placeholder>(std::move(*found))};
    }

    Node string() {
        const size_t start = at_++;
        Node splice = make(evaluators::splice, constant(Type::text, ""));
        while (true) {
            std::string& text = splice.operands.back().text;
            if (atEnd()) {
                throw SyntaxError(start, "a text isn't closed; write '' for a quote inside it");
            }
            if (const size_t length = escapeLength(at_); length > 0) {
                text += source_.substr(at_ + 1, length - 1);
                at_ += length;
            } else if (skip("'")) {
                return unwrapIfAlone(std::move(splice));
            } else if (auto value = placeholder()) {
                splice.operands.push_back(std::move(*value));
                splice.operands.push_back(constant(Type::text, ""));
            } else {
                text += source_[at_++];
            }
        }
    }

    /// An escape in a string literal stands for itself without its first character.
    size_t escapeLength(size_t at) const {
        return source_.substr(at, 2) == "''" ? 2 : templates::startsEscape(source_, at) ? 3 : 0;
    }

    Node named() {
        const size_t start = at_;
        const std::string_view name = takeWhile([](char c) { return isWordCharacter(c) || c == '.'; });
        const std::string lower = toLower(name);
        if (lower == "true" || lower == "false" || lower == "null") {
            return constant(lower == "null" ? Type::null : Type::boolean, lower);
        }
        if (lower == "cast") {
            return cast();
        }
        if (const size_t end = at_; skipToken("(")) {
            at_ = end;
            return call(lookUp(functions(), "function", name, start), start);
        }
        if (!lower.starts_with("sys.") && !lower.starts_with("response")) {
            throw SyntaxError(start, concat("a value is expected, not \"", excerpt(name),
                                            "\"; write text as 'text' and a parameter as ${name}"));
        }
        Evaluator* input = lookUp(systemInputs(), "input", name, start).evaluator;
        program_.readsBody = program_.readsBody || input == evaluators::payload || input == evaluators::payloadJson;
        return {input};
    }

    Node cast() {
        expectToken("(");
        Node value = logical(evaluators::any);
        expectKeyword("AS");
        skipSpace();
        const size_t start = at_;
        Evaluator* convert = lookUp(castTypes(), "type", takeWhile(isWordCharacter), start).evaluator;
        expectToken(")");
        return make(convert, std::move(value));
    }

    Node call(const Builtin& function, size_t start) {
        Node node = withArguments({function.evaluator});
        if (node.operands.size() < function.fewestArguments || node.operands.size() > function.mostArguments) {
            throw SyntaxError(start, concat(function.name, " takes ", function.fewestArguments,
                                            function.fewestArguments == 1 ? " argument" : " arguments"));
        }
        if (node.evaluator == evaluators::xpath) {
            preparePattern(node.operands[1], Dialect::xpath);
        } else if (node.evaluator == evaluators::jsonPath) {
            const bool readsHeaders = node.operands[0].evaluator == evaluators::headers;
            preparePattern(node.operands[1], readsHeaders ? Dialect::headerPath : Dialect::jsonPath);
        }
        return node;
    }

    Node withArguments(Node&& node) {
        expectToken("(");
        do {
            node.operands.push_back(logical(evaluators::any));
        } while (skipToken(","));
        expectToken(")");
        return std::move(node);
    }

    void preparePattern(Node& node, Dialect dialect) {
        node.dialect = dialect;
        try {
            if (node.evaluator == evaluators::constant && node.type == Type::text) {
                node.detail = compilePattern(dialect, node.text, budget_);
            } else if (node.evaluator == evaluators::splice) {
                compilePattern(dialect, spliceSample(node), budget_);
            }
        } catch (const SyntaxError& error) {
            throw SyntaxError(offsetInSource(node, error.offset), concat("in the path, ", error.what()));
        } catch (const Error& error) {
            throw SyntaxError(offsetInSource(node, 0), error.what());
        }
    }

    /// Exact up to the literal's first placeholder, which stands for all that follows.
    size_t offsetInSource(const Node& literal, size_t offset) const {
        offset = std::min(offset, (literal.operands.empty() ? literal : literal.operands.front()).text.size());
        auto at = static_cast<size_t>(literal.spelling.data() - source_.data()) + 1;
        for (; offset > 0; --offset) {
            at += escapeLength(at) > 0 ? 2 : 1;
        }
        return at;
    }

    bool skipKeyword(std::string_view keyword) {
        skipSpace();
        const bool found =
            equalsIgnoringCase(source_.substr(at_, keyword.size()), keyword) && !isWordCharacter(peek(keyword.size()));
        at_ += found ? keyword.size() : 0;
        return found;
    }

    void expectKeyword(std::string_view keyword) {
        if (!skipKeyword(keyword)) {
            fail(concat(keyword, " is expected"));
        }
    }

    Program& program_;
    Budget budget_;
};

}  // namespace

std::shared_ptr<const Program> compile(std::string_view source) {
    auto program = std::make_shared<Program>();
    program->source = source;
    program->root = Parser(*program).whole();
    return program;
}

}  // namespace epc::expression
