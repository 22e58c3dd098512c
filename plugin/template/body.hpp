#pragma once

#include <optional>

#include "support/spool.hpp"
#include "support/text.hpp"
#include "template/template.hpp"

namespace epc::templates {

/// How rows become a body: a frame that is written once, with gaps that each take the list of the rows' items.
struct BodyTemplate {
    struct Source {
        std::string data;
        std::optional<std::string> rowTemplate;
        bool xml = false;
        std::string xmlHeader;
        std::string xmlFooter;
        /// Whether the rows form a list: in bulk, or with WrapSingleRow.
        bool list = false;
    };

    /// Throws ErrorAt for a key below `path`.
    BodyTemplate(const Source& source, const std::string& path);

    /// One more piece than there are gaps.
    std::vector<Template> frame;
    std::vector<Position> gaps;
    Template item;
    /// The item is one cell: if that is an array, its elements join the list.
    bool joinsArrays = false;
    bool xml;
    bool bracketed;

private:
    void splitAtInput(Template data);
};

/// Writes one body, row by row.
class BodyWriter {
public:
    BodyWriter(const BodyTemplate& shape, std::string_view tempDirectory);

    /// Starts a body in `out`, which must stay where it is until finish(). The scope has the call's first row.
    void begin(const Scope& scope, Spool& out);
    /// Adds the scope's row, unless the body would then be longer than `maxBytes`. After an Error, nothing is added.
    bool add(const Scope& scope, uint64_t maxBytes = UINT64_MAX);
    void finish();

private:
    void renderItem(const Scope& scope);

    const BodyTemplate& shape_;
    Spool* out_ = nullptr;
    /// The lists of all gaps but the first, which is written in place.
    std::vector<Spool> laterLists_;
    std::vector<std::string> frame_;
    std::string item_;
    std::vector<std::string> escapedItems_;
    uint64_t size_ = 0;
    bool hasItems_ = false;
};

/// Runs `compile` on a setting's text, and gives a SyntaxError its path, line and column.
template <class Compile>
auto compileAt(const std::string& path, std::string_view source, Compile compile) {
    try {
        return compile(source);
    } catch (const SyntaxError& error) {
        throw ErrorAt(path, lineAndColumn(source, error.offset) + ": " + error.what());
    }
}

}  // namespace epc::templates
