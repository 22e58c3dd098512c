// Patterns, and the placeholders in string literals. A value is escaped for its place, so it can't change a pattern.
#include <utility>

#include "expression/arithmetic.hpp"
#include "expression/json_path_syntax.hpp"
#include "expression/program.hpp"
#include "expression/xpath_syntax.hpp"
#include "support/json_writer.hpp"

namespace epc::expression {
namespace {

class Splicer {
public:
    explicit Splicer(Dialect dialect) : dialect_(dialect) {}

    void addSource(std::string_view text) {
        for (const char c : text) {
            out_ += c;
            if (escaping_) {
                escaping_ = false;
            } else if (c == '\\' && dialect_ != Dialect::xpath) {
                escaping_ = true;
            } else if (quote_ == 0 && (c == '\'' || c == '"')) {
                quote_ = c;
                quoteStart_ = out_.size() - 1;
            } else if (c == quote_) {
                quote_ = 0;
                out_ += std::exchange(concatenating_, false) ? ")" : "";
            }
        }
    }

    void addValue(const Value& value, Context& context) {
        const std::string_view text = value.isNull() ? "" : context.textOf(value);
        if (dialect_ == Dialect::plain) {
            out_ += text;
        } else if (escaping_) {
            context.fail(value, "follows a backslash in a pattern; double the backslash");
        } else if (dialect_ == Dialect::like) {
            addEscaped(text, "%_\\");
        } else if (quote_ != 0) {
            addQuoted(text);
        } else if (expectsName()) {
            addName(value, text, context);
        } else {
            addOperand(value, text, context);
        }
    }

    /// A value that is valid here.
    std::string sample() const { return expectsName() ? "a" : "1"; }

    std::string take() { return std::move(out_); }

private:
    /// Where a value would go on a name, or start one.
    bool expectsName() const {
        if (out_.empty() || isWordCharacter(out_.back()) || out_.back() == '.') {
            return true;
        }
        const bool inHyphenatedName = out_.ends_with('-') && out_.size() > 1 && isWordCharacter(out_.end()[-2]);
        const std::string_view leads = dialect_ == Dialect::xpath ? "/@:" : "@";
        return inHyphenatedName || leads.find(out_.back()) != std::string_view::npos;
    }

    void addEscaped(std::string_view text, std::string_view special) {
        for (const char c : text) {
            append(out_, special.find(c) != std::string_view::npos ? "\\" : "", c);
        }
    }

    void addQuoted(std::string_view text) {
        if (dialect_ == Dialect::xpath) {
            addQuotedForXPath(text);
            return;
        }
        // As in JSON, but only the quote that opened the string is escaped.
        for (size_t at = 0; (at = text.find_first_of("'\"")) != std::string_view::npos; text.remove_prefix(at + 1)) {
            json::appendEscaped(out_, text.substr(0, at));
            addEscaped(text.substr(at, 1), {&quote_, 1});
        }
        json::appendEscaped(out_, text);
    }

    // XPath has no escapes, so a string that holds its own quote becomes concat('it', "'", 's').
    void addQuotedForXPath(std::string_view text) {
        const char other = quote_ == '"' ? '\'' : '"';
        for (const char c : text) {
            if (c != quote_) {
                out_ += c;
                continue;
            }
            if (!std::exchange(concatenating_, true)) {
                out_.insert(quoteStart_, " concat(");
            }
            append(out_, quote_, ',', other, quote_, other, ',', quote_);
        }
    }

    void addName(const Value& value, std::string_view text, Context& context) {
        const auto belongs = dialect_ == Dialect::xpath ? xpath::isNameCharacter : jsonpath::isNameCharacter;
        if (text.empty() || text.front() == '.' || !std::all_of(text.begin(), text.end(), belongs)) {
            context.fail(value, "can't stand in a path as a plain name; put it in quotes or brackets");
        }
        out_ += text;
    }

    void addOperand(const Value& value, std::string_view text, Context& context) {
        if (value.type == Type::structure) {
            context.fail(value, "can't stand in a path");
        }
        const bool isText = value.type == Type::text;
        if (dialect_ != Dialect::xpath) {
            out_ += isText ? json::quote(text) : value.text;
            return;
        }
        // XPath's numbers are doubles, so a long ID is compared as text.
        constexpr size_t exactDigits = 15;
        const bool isNumber = value.type == Type::number;
        const std::string plain = isNumber ? withoutExponent(text, context.budget) : std::string(text);
        const bool bare = isNumber && (plain.size() <= exactDigits || plain.find('.') != std::string::npos);
        addSource(bare ? "" : "'");
        addQuotedForXPath(plain);
        addSource(bare ? "" : "'");
    }

    Dialect dialect_;
    std::string out_;
    /// The quote of the string that is open, if one is.
    char quote_ = 0;
    size_t quoteStart_ = 0;
    bool escaping_ = false;
    bool concatenating_ = false;
};

}  // namespace

Value evaluators::splice(const Node& node, Context& context) {
    // A path that is one placeholder is taken whole.
    const bool alone = node.operands.size() == 3 && node.operands[0].text.empty() && node.operands[2].text.empty();
    Splicer splicer(alone && node.dialect != Dialect::like ? Dialect::plain : node.dialect);
    for (const Node& operand : node.operands) {
        if (operand.evaluator == constant) {
            splicer.addSource(operand.text);
        } else {
            splicer.addValue(operand(context), context);
        }
    }
    return context.keep(Type::text, splicer.take());
}

std::string spliceSample(const Node& node) {
    Splicer splicer(node.dialect);
    for (const Node& operand : node.operands) {
        splicer.addSource(operand.evaluator == evaluators::constant ? operand.text : splicer.sample());
    }
    return splicer.take();
}

Pattern compilePattern(Dialect dialect, std::string_view text, Budget& budget) {
    constexpr size_t stepsPerByte = 16;
    budget.spend(stepsPerByte * text.size());
    if (dialect == Dialect::like) {
        return Regex::fromLike(text, budget);
    }
    if (dialect == Dialect::xpath) {
        return XPath(text);
    }
    return JsonPath(text, dialect == Dialect::headerPath ? JsonPath::Names::lowerCase : JsonPath::Names::exact, budget);
}

std::optional<Pattern> patternOf(const Node& node, Context& context) {
    if (const auto* compiled = std::get_if<Pattern>(&node.detail)) {
        return *compiled;
    }
    const Value source = node(context);
    try {
        return source.isNull() ? std::nullopt
                               : std::optional(compilePattern(node.dialect, context.textOf(source), context.budget));
    } catch (const SyntaxError& error) {
        context.fail(source, concat("isn't valid at ", lineAndColumn(source.text, error.offset), ": ", error.what()));
    }
}

}  // namespace epc::expression
