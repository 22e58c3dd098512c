#include <algorithm>

#include "expression/xpath_syntax.hpp"

namespace epc::expression::xpath {
namespace {

using Axis = Step::Axis;
using Kind = Term::Kind;

Axis axisNamed(std::string_view name) {
    constexpr std::pair<std::string_view, Axis> axes[] = {{"self", Axis::self},
                                                          {"child", Axis::child},
                                                          {"attribute", Axis::attribute},
                                                          {"parent", Axis::parent},
                                                          {"descendant", Axis::descendant},
                                                          {"ancestor", Axis::ancestor},
                                                          {"following-sibling", Axis::sibling},
                                                          {"preceding-sibling", Axis::sibling}};
    for (const auto& [start, axis] : axes) {
        if (name.starts_with(start)) {
            return axis;
        }
    }
    return Axis::anywhere;
}

bool isNodeType(std::string_view name) {
    return name == "node" || name == "text" || name == "comment" || name == "processing-instruction";
}

class Parser : Cursor {
public:
    explicit Parser(std::string_view source) : Cursor(source) {}

    Parsed whole() {
        Term term = joined(Kind::operation);
        skipSpace();
        if (!atEnd()) {
            fail("an operator is expected");
        }
        return {std::move(term), concat(rewritten_, since(copied_))};
    }

private:
    /// Operands joined by any operators or, one level down, by '|'.
    Term joined(Kind kind) {
        Term term{kind};
        do {
            term.operands.push_back(kind == Kind::operation ? joined(Kind::merge) : path());
        } while (kind == Kind::operation ? skipOperator() : skipToken("|"));
        return std::move(term.operands.size() == 1 ? term.operands.front() : term);
    }

    bool skipOperator() {
        constexpr std::string_view all[] = {"or", "and", "div", "mod", "=", "!=", "<=", ">=", "<", ">", "+", "-", "*"};
        return std::any_of(std::begin(all), std::end(all), [&](auto spelling) { return skipToken(spelling); });
    }

    Term path() {
        const Level level(*this);
        takeWhile([](char c) { return isSpace(c) || c == '-'; });
        Term term;
        if (peek() == '/') {
            term.kind = Kind::root;
        } else if (!primary(term)) {
            term.steps.push_back(step());
        } else if (auto filters = predicates(); !filters.empty()) {
            term.steps.push_back({Axis::self, "", std::move(filters)});
        }
        while (skipToken("/")) {
            if (skip("/")) {
                term.steps.push_back({Axis::descendant});
            }
            skipSpace();
            if (isWordCharacter(peek()) || peek() == '*' || peek() == '@' || peek() == '.') {
                term.steps.push_back(step());
            }
        }
        return term;
    }

    bool primary(Term& term) {
        const size_t start = at_;
        if (skip("(")) {
            term = joined(Kind::operation);
            expectToken(")");
        } else if (skip("'") || skip("\"")) {
            term = {Kind::literal, std::string(takeWhile([&](char c) { return c != source_[start]; }))};
            expectToken(source_.substr(start, 1));
        } else if (isDigit(peek(peek() == '.' ? 1 : 0))) {
            term = {Kind::literal, std::string(takeWhile([](char c) { return isDigit(c) || c == '.'; }))};
        } else if (const std::string_view name = takeWhile(isNameCharacter); !isNodeType(name) && skipToken("(")) {
            term = {Kind::call, std::string(name), arguments()};
        } else {
            at_ = start;
        }
        return at_ != start;
    }

    std::vector<Term> arguments() {
        std::vector<Term> terms;
        if (!skipToken(")")) {
            do {
                terms.push_back(joined(Kind::operation));
            } while (skipToken(","));
            expectToken(")");
        }
        return terms;
    }

    Step step() {
        if (skip("..")) {
            return {Axis::parent};
        }
        if (skip(".")) {
            return {Axis::self};
        }
        return {axis(), nodeTest(), predicates()};
    }

    Axis axis() {
        const size_t start = at_;
        if (const std::string_view name = takeWhile(isNameCharacter); skipToken("::")) {
            return axisNamed(name);
        }
        at_ = start;
        return skip("@") ? Axis::attribute : Axis::child;
    }

    std::string nodeTest() {
        skipSpace();
        const size_t start = at_;
        std::string name(takeWhile(isNameCharacter));
        if (name.empty() || skip(":")) {
            return skip("*") ? "" : std::string(takeWhile(isNameCharacter));
        }
        if (skipToken("(")) {
            arguments();
            return "";
        }
        append(rewritten_, source_.substr(copied_, start - copied_), "*[local-name()='", name, "']");
        copied_ = at_;
        return name;
    }

    std::vector<Term> predicates() {
        std::vector<Term> terms;
        while (skipToken("[")) {
            terms.push_back(joined(Kind::operation));
            expectToken("]");
        }
        return terms;
    }

    std::string rewritten_;
    size_t copied_ = 0;
};

}  // namespace

Parsed parse(std::string_view source) {
    return Parser(source).whole();
}

}  // namespace epc::expression::xpath
