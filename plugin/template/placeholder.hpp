#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "rows/row.hpp"

namespace epc::templates {

struct Placeholder {
    enum class Source {
        input,      ///< ${input}
        cell,       ///< ${input.Column}
        firstRow,   ///< ${input[0]}
        firstCell,  ///< ${input[0].Column}
        parameter,  ///< ${name}; in a workflow also ${workflow.input.x} and ${task._output.y}
        variable,   ///< ${#Code}
        named,      ///< #{name}
    };
    using Step = std::variant<std::string, size_t>;

    Source source = Source::input;
    /// The column; for other sources, just the name.
    rows::Column root;
    /// Members and elements below the root.
    std::vector<Step> path;
    /// Ends in '?': null if it is missing.
    bool optional = false;
    /// As the user wrote it.
    std::string spelling;

    const std::string& name() const { return root.name(); }
    bool readsInput() const { return source <= Source::firstCell; }
    bool isWholeRow() const { return source == Source::input || source == Source::firstRow; }
    /// Whether its value depends on which row of a bulk call is meant.
    bool variesByRow() const { return source <= Source::cell; }
};

/// The placeholder that starts at text[at], if one does; its spelling gives its length. Throws SyntaxError.
std::optional<Placeholder> readPlaceholder(std::string_view text, size_t at);

/// Whether text[at] is the first '$' of `$${` or `$$<`. It is dropped, and the next two characters are plain text.
bool startsEscape(std::string_view text, size_t at);

}  // namespace epc::templates
