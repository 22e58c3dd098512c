#include "input/json_rows.hpp"

#include "input/batching_reader.hpp"
#include "input/json_scanner.hpp"
#include "support/json.hpp"
#include "support/json_nesting.hpp"
#include "support/text.hpp"

namespace epc::sim {
namespace {

/// Only guards the stack: the plugin applies the user's limit.
constexpr size_t maxDepth = 1000;

class JsonReader : public BatchingReader {
protected:
    using BatchingReader::BatchingReader;

    void findValue(Row& row) {
        row.length = valueLength(source());
        row.json = source().text().substr(0, row.length);
        if (isOneLine(row.json)) {
            return;
        }
        try {
            // Dropping the white space from invalid JSON could make it valid: [1 2].
            json::validate(row.json, maxDepth);
            joined_.clear();
            json::appendOnOneLine(joined_, row.json);
            row.json = joined_;
        } catch (const SyntaxError& error) {
            row.problem =
                concat("the row isn't valid JSON at its ", lineAndColumn(row.json, error.offset), ": ", error.what());
        }
    }

private:
    std::string joined_;
};

/// JSON Lines, in which an object may also spread over several lines.
class SequenceReader final : public JsonReader {
public:
    explicit SequenceReader(std::unique_ptr<TextSource> source) : JsonReader(std::move(source)) {}

private:
    bool findRow(Row& row) override {
        while (skipSpace(source())) {
            const size_t end = source().lineEnd(0);
            const std::string_view line = trim(source().text().substr(0, end));
            if (withoutBom(line).size() < line.size()) {  // files that were joined each bring their own
                source().take(line.size() - withoutBom(line).size());
                continue;
            }
            row.length = line.size();
            if (line.front() == '{' && line.back() != '}' && goesOn(line)) {
                findValue(row);
            } else {
                row.json = source().text().substr(0, row.length);
            }
            return true;
        }
        return false;
    }

    /// Tells the first line of a longer object from a line that was cut short, which must not swallow the next.
    bool goesOn(std::string_view line) {
        json::Nesting nesting;
        for (const char c : line) {
            nesting.pass(c);
        }
        if (nesting.inString || nesting.depth <= 0) {
            return false;
        }
        const bool opensArray = line.back() == '[';
        size_t next = source().lineEnd(line.size());
        while (source().has(next) && isLineBreak(source().text()[next])) {
            ++next;
        }
        constexpr std::string_view continuations = " \t\"},:[]";
        return source().has(next) &&
               (opensArray || continuations.find(source().text()[next]) != std::string_view::npos);
    }
};

/// An array of rows: the whole file, or a member of `table`.
class ArrayReader final : public JsonReader {
public:
    ArrayReader(std::unique_ptr<TextSource> text, const std::optional<Items>& table)
        : JsonReader(std::move(text)), table_(table), rows_(source()) {}

private:
    bool findRow(Row& row) override {
        if (rows_.find()) {
            findValue(row);
            return true;
        }
        source().prepareToWait();
        while (const auto key = table_ ? table_->nextKey() : std::nullopt) {
            if (equalsIgnoringCase(*key, "Rows")) {
                source().fail("the table has Rows twice");
            }
            source().take(valueLength(source()));
        }
        if (skipSpace(source())) {
            source().fail(concat("more text follows the ", table_ ? "table" : "array of rows"));
        }
        return false;
    }

    void rowTaken() override { rows_.taken(); }

    std::optional<Items> table_;
    Items rows_;
};

bool isRows(std::string_view key, TextSource& value) {
    return equalsIgnoringCase(key, "Rows") && nextToken(value) == '[';
}

bool listsColumns(const json::Value& schema) {
    for (const json::Value& member : schema) {
        if (equalsIgnoringCase(member.key, "Columns") && member.isArray()) {
            return true;
        }
    }
    return false;
}

/// The schema, if the object at hand is a table; else nothing.
std::string findTableSchema(TextSource& source) try {
    std::string schema;
    bool hasRows = false;
    Items members(source);
    while (const auto key = members.nextKey()) {
        if (isRows(*key, source)) {
            hasRows = true;
            for (Items rows(source); schema.empty() && rows.find(); rows.taken()) {
                source.take(valueLength(source));
            }
        } else if (const std::string_view value = source.take(valueLength(source));
                   equalsIgnoringCase(*key, "Schema") && listsColumns(*json::Document(value, maxDepth))) {
            json::appendOnOneLine(schema, value);
        }
        if (hasRows && !schema.empty()) {
            return schema;
        }
    }
    return {};
} catch (const Error&) {
    return {};  // the fault is met again, and reported, when the object is read as a row
}

std::unique_ptr<RowReader> openTable(std::unique_ptr<TextSource> source, std::string schema) {
    Items members(*source);
    while (!isRows(members.nextKey().value(), *source)) {
        source->take(valueLength(*source));
    }
    auto reader = std::make_unique<ArrayReader>(std::move(source), members);
    reader->schema = std::move(schema);
    return reader;
}

/// `[1, "Alice"]` is no array of rows, but the first of many rows that are arrays.
bool opensArrayOfRows(TextSource& source) {
    const uint64_t line = source.line();
    source.take(1);
    const char first = nextToken(source);
    return first == '{' || first == '[' || first == ']' || source.line() != line || source.hasExtension({".json"});
}

}  // namespace

std::unique_ptr<RowReader> openJsonRows(std::unique_ptr<TextSource> source) {
    const char opening = skipSpace(*source) ? nextToken(*source) : '\0';
    std::string schema = opening == '{' ? findTableSchema(*source) : "";
    const bool isArray = opening == '[' && opensArrayOfRows(*source);
    source->rewind();
    if (!schema.empty()) {
        return openTable(std::move(source), std::move(schema));
    }
    if (isArray) {
        return std::make_unique<ArrayReader>(std::move(source), std::nullopt);
    }
    return std::make_unique<SequenceReader>(std::move(source));
}

}  // namespace epc::sim
