#pragma once

#include <string>
#include <vector>

#include "template/scope.hpp"
#include "template/value_writer.hpp"

namespace epc::templates {

/// Text with placeholders, compiled once. Compiling throws SyntaxError.
struct Template {
    struct Hole {
        /// The plain text in front of the placeholder.
        std::string before;
        Placeholder placeholder;
        Position position;
        /// In the source, for messages.
        size_t offset;
    };

    /// Every placeholder stands in the one position, and the text between them is left as it is.
    static Template plain(std::string_view source, Position position);
    /// Must give one JSON value. White space between tokens is dropped.
    static Template json(std::string_view source);
    /// Must give a well-formed document when it stands between `header` and `footer`.
    static Template xml(std::string_view source, std::string_view header = {}, std::string_view footer = {});
    /// A link, whose text is left as it is. Placeholders stand in its path, or after a '?' in its query.
    static Template url(std::string_view source);
    /// As url(), with whatever a path or query can't hold encoded.
    static Template path(std::string_view source);
    static Template header(std::string_view source);
    static Template queryValue(std::string_view source);

    /// Throws Error, naming the placeholder, if a value is missing or can't stand where it is.
    void render(std::string& out, const Scope& scope) const;

    /// The placeholder, if the template is that and nothing else.
    const Placeholder* onlyPlaceholder() const;

    std::vector<Hole> holes;
    std::string tail;
};

}  // namespace epc::templates
