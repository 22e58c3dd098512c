#include "rows/row.hpp"

#include <Poco/UTF8String.h>

#include <algorithm>

#include "support/text.hpp"

namespace epc::rows {
namespace {

template <class Matches>
std::optional<size_t> onlyMatch(const std::vector<std::string>& names, std::string_view wanted, Matches matches) {
    const auto first = std::find_if(names.begin(), names.end(), matches);
    if (first == names.end()) {
        return std::nullopt;
    }
    if (const auto second = std::find_if(first + 1, names.end(), matches); second != names.end()) {
        throw Error(concat("\"", excerpt(wanted), "\" matches two columns, \"", excerpt(*first), "\" and \"",
                           excerpt(*second), "\""));
    }
    return static_cast<size_t>(first - names.begin());
}

}  // namespace

std::optional<size_t> matchName(const std::vector<std::string>& names, std::string_view wanted) {
    if (const auto exact = onlyMatch(names, wanted, [&](const std::string& name) { return name == wanted; })) {
        return exact;
    }
    const std::string text(wanted);
    return onlyMatch(names, wanted, [&](const std::string& name) { return Poco::UTF8::icompare(name, text) == 0; });
}

const json::Value& parseRowText(json::Document& document, std::string_view text, size_t maxDepth) {
    try {
        return document.parse(text, maxDepth);
    } catch (const SyntaxError& error) {
        throw Error(concat("the row isn't valid JSON at byte ", error.offset + 1, ": ", error.what()));
    }
}

void Row::parse(std::string_view text, size_t maxDepth) {
    cells_.clear();
    const json::Value& row = parseRowText(document_, text, maxDepth);
    if (!row.isObject()) {
        throw Error(concat("the row must be an object, not ", describe(row.type)));
    }
    bool sameNames = names_ && names_->size() == row.size;
    for (const json::Value& cell : row) {
        sameNames = sameNames && (*names_)[cells_.size()] == cell.key;
        cells_.push_back(&cell);
    }
    if (!sameNames) {
        auto names = std::make_shared<std::vector<std::string>>();
        for (const json::Value* cell : cells_) {
            names->emplace_back(cell->key);
        }
        names_ = std::move(names);
    }
}

const json::Value* Column::in(const Row& row) const {
    if (searched_ != row.names()) {
        index_ = matchName(*row.names(), name_);
        searched_ = row.names();
    }
    return asBefore(row);
}

std::string noSuchColumn(std::string_view wanted, const std::vector<std::string>& names) {
    constexpr size_t listLength = 400;
    const std::string list = join({names.begin(), names.end()}, ", ");
    return concat("there is no column \"", excerpt(wanted),
                  "\"; the columns are: ", names.empty() ? "(none)" : excerpt(list, listLength));
}

}  // namespace epc::rows
