#include "template/body.hpp"

#include <algorithm>

namespace epc::templates {
namespace {

using Origin = Placeholder::Source;

bool has(const Template& compiled, Origin source) {
    return std::any_of(compiled.holes.begin(), compiled.holes.end(),
                       [&](const Template::Hole& hole) { return hole.placeholder.source == source; });
}

/// What stands around a list of rows, with ${input} in the list's place.
Template wrapperOf(const BodyTemplate::Source& source, const std::string& path) {
    if (!source.xml) {
        return Template::json("${input}");
    }
    return compileAt(path + ".XMLHeader", source.xmlHeader + "${input}" + source.xmlFooter, [&](std::string_view text) {
        Template wrapper = Template::xml(text);
        const size_t place = source.xmlHeader.size();
        for (const Template::Hole& hole : wrapper.holes) {
            if (hole.offset != place) {
                throw SyntaxError(hole.offset, "it takes no placeholders");
            }
        }
        return !wrapper.holes.empty() ? wrapper : throw SyntaxError(place, "it can't end with '$'; write &#36;");
    });
}

}  // namespace

BodyTemplate::BodyTemplate(const Source& source, const std::string& path)
    : xml(source.xml), bracketed(source.list && !xml) {
    const auto fragment = [&](std::string_view text) {
        return xml ? Template::xml(text, "<r>", "</r>") : Template::json(text);
    };
    const auto document = [&](std::string_view text) { return xml ? Template::xml(text) : Template::json(text); };
    if (!source.xmlHeader.empty() || !source.xmlFooter.empty()) {
        wrapperOf(source, path);  // a fault is refused even if this body has no list
    }
    const std::string rowTemplate = source.rowTemplate.value_or("${input}");
    item = compileAt(path + ".RowTemplate", rowTemplate, fragment);

    compileAt(path + ".Data", source.data, [&](std::string_view text) {
        const Template trimmed = Template::plain(trim(text), Position::jsonValue);
        const Placeholder* only = trimmed.onlyPlaceholder();
        if (source.rowTemplate && !has(trimmed, Origin::input)) {
            throw ErrorAt(path + ".RowTemplate", "shapes the rows inside ${input}, but Data has no ${input}");
        }
        if (trim(text).empty()) {
            frame = {Template()};
        } else if (only != nullptr && only->source == Origin::input && source.list) {
            splitAtInput(wrapperOf(source, path));
        } else if (only != nullptr && only->source == Origin::input) {
            // The item is the whole body. In XML, ${input} alone is a <row> element, and so a document.
            const bool isRow = item.onlyPlaceholder() != nullptr && item.onlyPlaceholder()->isWholeRow();
            frame = {isRow ? item : compileAt(path + ".RowTemplate", rowTemplate, document)};
        } else if (only != nullptr && (xml || (source.list && only->source == Origin::cell))) {
            splitAtInput(wrapperOf(source, path));
            item = fragment(trim(text));
            joinsArrays = true;
        } else if (source.list && has(trimmed, Origin::cell) && !has(trimmed, Origin::input)) {
            splitAtInput(wrapperOf(source, path));
            item = fragment(text);
        } else {
            splitAtInput(document(text));
        }
    });
}

void BodyTemplate::splitAtInput(Template data) {
    frame.emplace_back();
    for (Template::Hole& hole : data.holes) {
        if (hole.placeholder.source == Origin::input) {
            frame.back().tail = std::move(hole.before);
            gaps.push_back(hole.position);
            frame.emplace_back();
        } else {
            frame.back().holes.push_back(std::move(hole));
        }
    }
    frame.back().tail = std::move(data.tail);
}

BodyWriter::BodyWriter(const BodyTemplate& shape, std::string_view tempDirectory)
    : shape_(shape), frame_(shape.frame.size()), escapedItems_(shape.gaps.size()) {
    for (size_t gap = 1; gap < shape.gaps.size(); ++gap) {
        laterLists_.emplace_back(tempDirectory);
    }
}

void BodyWriter::begin(const Scope& scope, Spool& out) {
    size_ = 0;
    for (size_t index = 0; index < frame_.size(); ++index) {
        std::string& piece = frame_[index];
        piece = shape_.bracketed && index > 0 ? "]" : "";
        shape_.frame[index].render(piece, scope);
        piece += shape_.bracketed && index + 1 < frame_.size() ? "[" : "";
        size_ += piece.size();
    }
    for (Spool& list : laterLists_) {
        list.clear();
    }
    hasItems_ = false;
    out_ = &out;
    out.clear();
    out.append(frame_.front());
}

void BodyWriter::renderItem(const Scope& scope) {
    item_ = hasItems_ && !shape_.xml ? "," : "";
    const json::Value* cell = shape_.joinsArrays ? &scope.resolve(*shape_.item.onlyPlaceholder()) : nullptr;
    if (cell != nullptr && cell->isArray() && cell->size == 0) {
        item_.clear();
    } else if (cell != nullptr && cell->isArray() && !shape_.xml) {
        item_ += cell->raw.substr(1, cell->raw.size() - 2);
    } else if (cell != nullptr && !cell->isArray() && shape_.xml) {
        appendXmlRow(item_, *cell);
    } else {
        shape_.item.render(item_, scope);
    }
}

bool BodyWriter::add(const Scope& scope, uint64_t maxBytes) {
    if (shape_.gaps.empty()) {
        return size_ <= maxBytes;
    }
    renderItem(scope);
    const auto textFor = [&](size_t gap) -> const std::string& {
        const Position position = shape_.gaps[gap];
        return position == Position::jsonValue || position == Position::xmlText ? item_ : escapedItems_[gap];
    };
    uint64_t grown = size_;
    for (size_t gap = 0; gap < shape_.gaps.size(); ++gap) {
        if (&textFor(gap) != &item_) {
            escapedItems_[gap].clear();
            appendText(escapedItems_[gap], item_, shape_.gaps[gap]);
        }
        grown += textFor(gap).size();
    }
    if (grown > maxBytes) {
        return false;
    }
    for (size_t gap = 0; gap < shape_.gaps.size(); ++gap) {
        (gap == 0 ? *out_ : laterLists_[gap - 1]).append(textFor(gap));
    }
    size_ = grown;
    hasItems_ = hasItems_ || !item_.empty();
    return true;
}

void BodyWriter::finish() {
    for (size_t gap = 0; gap < shape_.gaps.size(); ++gap) {
        if (gap > 0) {
            laterLists_[gap - 1].forEachPiece([&](std::string_view piece) { out_->append(piece); });
            laterLists_[gap - 1].clear();
        }
        out_->append(frame_[gap + 1]);
    }
}

}  // namespace epc::templates
