#include "input/row_reader.hpp"

#include "input/csv_rows.hpp"
#include "input/json_rows.hpp"
#include "input/json_scanner.hpp"
#include "support/text.hpp"

namespace epc::sim {
namespace {

/// The next two characters that aren't white space.
std::string takeOpening(TextSource& source) {
    std::string opening;
    while (opening.size() < 2 && skipSpace(source)) {
        opening += source.take(1);
    }
    return opening;
}

bool holdsJson(TextSource& source, const InputOptions& options) {
    const std::string opening = takeOpening(source);
    if (opening == "{\"" || opening == "[{" || source.hasExtension({".json", ".jsonl", ".ndjson"})) {
        return true;
    }
    if (options.delimiter || source.hasExtension({".csv", ".tsv", ".tab"})) {
        return false;
    }
    if (opening.starts_with('{') || (opening.starts_with('[') && !isLetter(opening.back()))) {
        return true;
    }
    // JSON Lines with a spoilt first line must not pass for CSV.
    source.take(source.lineEnd(0));
    return takeOpening(source) == "{\"";
}

}  // namespace

std::unique_ptr<RowReader> openRows(File file, const InputOptions& options) {
    auto source = std::make_unique<TextSource>(std::move(file), options);
    const bool isJson = holdsJson(*source, options);
    source->rewind();
    return isJson ? openJsonRows(std::move(source)) : openCsvRows(std::move(source), options.delimiter);
}

}  // namespace epc::sim
