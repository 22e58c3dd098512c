#include "template/template.hpp"

#include <algorithm>
#include <utility>

#include "http/message.hpp"
#include "support/text.hpp"
#include "template/xml_check.hpp"

namespace epc::templates {
namespace {

/// A template split at its placeholders, with a sample rendering whose every byte knows its place in the source.
class Splitter {
public:
    /// `takeText` gets each character of plain text and `placeHole` each hole, in order.
    template <class TakeText, class PlaceHole>
    Splitter(std::string_view source, TakeText takeText, PlaceHole placeHole) {
        size_t escaped = 0;
        for (size_t at = 0; at < source.size();) {
            if (at >= escaped && startsEscape(source, at)) {
                escaped = ++at + 2;
            } else if (auto placeholder = at >= escaped ? readPlaceholder(source, at) : std::nullopt) {
                const size_t length = placeholder->spelling.size();
                Template::Hole& hole = result.holes.emplace_back(
                    Template::Hole{std::exchange(result.tail, {}), std::move(*placeholder), Position::jsonValue, at});
                placeHole(hole, result.tail);
                // No escape or character reference can hold a '*', so a placeholder inside one is refused.
                sample += hole.position == Position::jsonValue ? "null" : "*";
                origins_.resize(sample.size(), at);
                at += length;
            } else {
                takeText(source.substr(at), result.tail);
                sample += source[at];
                origins_.push_back(at++);
            }
        }
        origins_.push_back(source.size());
    }

    [[noreturn]] void refuse(size_t sampleOffset, const std::string& cause) const {
        throw SyntaxError(origins_[std::min(sampleOffset, origins_.size() - 1)], cause);
    }

    Template result;
    std::string sample;

private:
    std::vector<size_t> origins_;
};

/// Follows XML's syntax just far enough to know where a placeholder stands.
class XmlContext {
public:
    void pass(std::string_view text) {
        if (openerLeft_ > 0) {
            --openerLeft_;
        } else if (closer_.empty()) {
            openerLeft_ = text.starts_with("<!--") ? 3 : 0;  // "<!-->" doesn't end its comment
            closer_ = text.starts_with("<!--")        ? "-->"
                      : text.starts_with("<![CDATA[") ? "]]>"
                      : text.starts_with("<?")        ? "?>"
                      : text.starts_with('<')         ? ">"
                                                      : "";
        } else if (closer_ == ">" &&
                   (quote_ != 0 ? text.front() == quote_ : text.front() == '"' || text.front() == '\'')) {
            quote_ = quote_ != 0 ? '\0' : text.front();
        } else if (quote_ == 0 && text.starts_with(closer_)) {
            closer_ = "";
        }
    }

    void place(Template::Hole& hole, std::string& after) const {
        hole.position = quote_ != 0 ? Position::xmlAttribute : Position::xmlText;
        if (closer_ == "]]>") {
            // A value may hold "]]>", so it stands between two sections.
            hole.before += "]]>";
            after = "<![CDATA[";
            // There the rows are text, as they are in an attribute, and no elements.
            hole.position =
                hole.placeholder.source == Placeholder::Source::input ? Position::xmlAttribute : hole.position;
        } else if (!closer_.empty() && quote_ == 0) {
            throw SyntaxError(hole.offset, "in XML, a placeholder can stand only in text or in an attribute's quotes");
        }
    }

private:
    std::string_view closer_;
    size_t openerLeft_ = 0;
    char quote_ = 0;
};

template <class Change>
Template withLiterals(Template compiled, Change change) {
    for (Template::Hole& hole : compiled.holes) {
        hole.before = change(hole.before);
    }
    compiled.tail = change(compiled.tail);
    return compiled;
}

// An empty, "." or ".." segment would name another resource: DELETE /orders/ is not DELETE /orders/7.
void checkSegment(const std::string& out, size_t valueStart) {
    const size_t slash = valueStart == 0 ? std::string::npos : out.rfind('/', valueStart - 1);
    const std::string_view segment =
        std::string_view(out).substr(slash + 1, out.find_first_of("/?", valueStart) - (slash + 1));
    if (segment.empty() || segment == "." || segment == "..") {
        throw Error(concat("a segment of a URL's path can't be \"", segment, '"'));
    }
}

}  // namespace

Template Template::plain(std::string_view source, Position position) {
    return Splitter(
               source, [](std::string_view text, std::string& out) { out += text.front(); },
               [&](Hole& hole, std::string&) { hole.position = position; })
        .result;
}

Template Template::json(std::string_view source) {
    bool inString = false;
    bool afterBackslash = false;
    const auto takeText = [&](std::string_view text, std::string& out) {
        const char c = text.front();
        inString = inString != (c == '"' && !afterBackslash);
        afterBackslash = inString && c == '\\' && !afterBackslash;
        if (inString || !isSpace(c)) {
            out += c;
        }
    };
    Splitter split(source, takeText, [&](Hole& hole, std::string&) {
        hole.position = inString ? Position::jsonString : Position::jsonValue;
    });
    try {
        json::validate(split.sample);
    } catch (const SyntaxError& error) {
        split.refuse(error.offset, concat("this can't give valid JSON: ", error.what(),
                                          error.offset == 0 ? "; a body is JSON, or XML with DataContentType" : ""));
    }
    return std::move(split.result);
}

Template Template::xml(std::string_view source, std::string_view header, std::string_view footer) {
    XmlContext context;
    const auto takeText = [&](std::string_view text, std::string& out) {
        context.pass(text);
        out += text.front();
    };
    Splitter split(source, takeText, [&](Hole& hole, std::string& after) { context.place(hole, after); });
    try {
        checkXml(concat(header, split.sample, footer), json::defaultMaxDepth);
    } catch (const SyntaxError& error) {
        split.refuse(error.offset - std::min(error.offset, header.size()),
                     concat("this can't give well-formed XML: ", error.what()));
    }
    return withLiterals(std::move(split.result), [](std::string text) {
        escapeFinalBracket(text);
        return text;
    });
}

Template Template::url(std::string_view source) {
    Template compiled = plain(source, Position::urlPath);
    bool inQuery = false;
    for (Hole& hole : compiled.holes) {
        inQuery = inQuery || hole.before.find('?') != std::string::npos;
        hole.position = inQuery ? Position::urlQuery : Position::urlPath;
    }
    return compiled;
}

Template Template::header(std::string_view source) {
    if (!http::isHeaderValue(source)) {
        throw SyntaxError(0, "a header can't hold a line break or a control character");
    }
    return plain(source, Position::header);
}

Template Template::queryValue(std::string_view source) {
    return withLiterals(plain(source, Position::urlQuery), http::percentEncoded);
}

Template Template::path(std::string_view source) {
    return withLiterals(url(source), [](std::string_view text) {
        std::string legal;
        http::appendAsUrl(legal, text);
        return legal;
    });
}

void Template::render(std::string& out, const Scope& scope) const {
    std::vector<std::pair<const Hole*, size_t>> inPath;
    const Hole* blamed = nullptr;
    try {
        for (const Hole& hole : holes) {
            out += hole.before;
            if (hole.position == Position::urlPath) {
                inPath.emplace_back(&hole, out.size());
            }
            blamed = nullptr;
            const json::Value& value = scope.resolve(hole.placeholder);
            blamed = &hole;
            if (hole.position == Position::xmlText && hole.placeholder.isWholeRow()) {
                appendXmlRow(out, value);
            } else {
                appendValue(out, value, hole.position);
            }
        }
        out += tail;
        for (const auto& [hole, start] : inPath) {
            blamed = hole;
            checkSegment(out, start);
        }
    } catch (const Error& error) {
        if (blamed == nullptr) {
            throw;
        }
        throw Error(concat(blamed->placeholder.spelling, ": ", error.what()));
    }
}

const Placeholder* Template::onlyPlaceholder() const {
    return holes.size() == 1 && holes.front().before.empty() && tail.empty() ? &holes.front().placeholder : nullptr;
}

}  // namespace epc::templates
