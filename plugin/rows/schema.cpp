#include "rows/schema.hpp"

#include <algorithm>

#include "rows/date_text.hpp"
#include "rows/number_text.hpp"
#include "rows/row.hpp"
#include "rows/schema_columns.hpp"
#include "support/digest.hpp"
#include "support/json_writer.hpp"

namespace epc::rows {
namespace {

struct Field;

/// The columns of the schema or of a nested table, and where the latest row had them.
struct Table {
    explicit Table(const std::vector<SchemaColumn>& columns);
    void match(const json::Value& row);

    std::vector<Field> fields;
    std::optional<std::vector<std::string>> keys;
    /// Null for a key that isn't in the schema.
    std::vector<Field*> fieldOfKey;
    std::vector<const Field*> missing;
};

struct Field {
    const SchemaColumn& column;
    /// `"Name":`
    std::string opening;
    Table nested;
    /// The JSON that a text cell holds.
    json::Document parsed;
};

Table::Table(const std::vector<SchemaColumn>& columns) {
    for (const SchemaColumn& column : columns) {
        fields.push_back({column, json::quote(column.name) + ':', Table(column.columns)});
    }
}

bool hasKeys(const json::Value& row, const std::vector<std::string>& keys) {
    auto key = keys.begin();
    for (const json::Value& cell : row) {
        if (key == keys.end() || *key++ != cell.key) {
            return false;
        }
    }
    return key == keys.end();
}

void Table::match(const json::Value& row) {
    if (keys && hasKeys(row, *keys)) {
        return;
    }
    keys.reset();
    std::vector<std::string> names;
    for (const json::Value& cell : row) {
        names.emplace_back(cell.key);
    }
    fieldOfKey.assign(names.size(), nullptr);
    missing.clear();
    for (Field& field : fields) {
        const std::string& name = field.column.name;
        const std::optional<size_t> index = matchName(names, name);
        const auto isExact = [&](const Field& other) { return other.column.name == names[*index]; };
        if (index && (isExact(field) || std::none_of(fields.begin(), fields.end(), isExact))) {
            if (fieldOfKey[*index] != nullptr) {
                throw Error(concat('"', excerpt(names[*index]), "\" matches two of the schema's columns"));
            }
            fieldOfKey[*index] = &field;
        } else if (field.column.allowNull.value_or(false)) {
            missing.push_back(&field);
        } else {
            throw Error(noSuchColumn(name, names));
        }
    }
    keys = std::move(names);
}

bool readBoolean(std::string_view text) {
    static constexpr std::string_view spellings[][2] = {{"false", "true"}, {"0", "1"}, {"no", "yes"},
                                                        {"n", "y"},        {"f", "t"}, {"off", "on"}};
    for (const auto& [no, yes] : spellings) {
        if (equalsIgnoringCase(text, no) || equalsIgnoringCase(text, yes)) {
            return equalsIgnoringCase(text, yes);
        }
    }
    throw Error("isn't true or false, yes or no, 1 or 0");
}

/// Drops the line breaks of wrapped Base64.
void appendCheckedBase64(std::string& out, std::string_view text) {
    const size_t start = out.size();
    std::remove_copy_if(text.begin(), text.end(), std::back_inserter(out),
                        [](char c) { return c == '\r' || c == '\n'; });
    try {
        fromBase64(std::string_view(out).substr(start));
    } catch (const Error&) {
        throw Error("isn't Base64");
    }
}

/// A fault in a cell, on its way out through the tables around it.
struct CellFault {
    std::string column;
    std::string cause;
};

}  // namespace

class Schema::Converter {
public:
    Converter(std::vector<SchemaColumn> columns, TextFormat format, size_t maxDepth)
        : columns_(std::move(columns)),
          table_(columns_),
          numbers_(std::move(format.decimal)),
          dates_(std::move(format.dateFormat)),
          textCells_(format.textCells),
          maxDepth_(maxDepth) {}

    const std::vector<SchemaColumn>& columns() const { return columns_; }

    std::string_view apply(std::string_view rowText) {
        out_.clear();
        try {
            writeRow(table_, parseRowText(row_, rowText, maxDepth_), textCells_);
        } catch (const CellFault& fault) {
            throw Error(concat("column \"", fault.column, "\": ", fault.cause));
        }
        return out_;
    }

private:
    /// Replaces the comma after the last item, if there is one.
    void close(char bracket) {
        if (out_.back() == ',') {
            out_.pop_back();
        }
        out_ += bracket;
    }

    void writeRow(Table& table, const json::Value& row, bool textCells) {
        if (row.isObject()) {
            table.match(row);
        } else if (!row.isArray()) {
            throw Error(concat("the row must be an object or an array, not ", describe(row.type)));
        } else if (row.size != table.fields.size()) {
            throw Error(
                concat("the row has ", row.size, " cells, but the schema has ", table.fields.size(), " columns"));
        }
        out_ += '{';
        size_t index = 0;
        for (const json::Value& cell : row) {
            if (Field* field = row.isObject() ? table.fieldOfKey[index] : &table.fields[index]) {
                writeCell(*field, cell, textCells);
            } else {
                json::appendQuoted(out_, cell.key);
                json::appendOnOneLine(out_ += ':', cell.raw);
            }
            out_ += ',';
            ++index;
        }
        if (row.isObject()) {
            for (const Field* field : table.missing) {
                append(out_, field->opening, "null,");
            }
        }
        close('}');
    }

    void writeCell(Field& field, const json::Value& cell, bool textCells) {
        out_ += field.opening;
        try {
            const json::Value& value = contentOf(field, cell, textCells);
            if (!value.isNull()) {
                writeValue(field, value);
            } else if (field.column.allowNull.value_or(true)) {
                out_ += "null";
            } else {
                throw Error("is no value, and the schema doesn't allow null here (AllowNull)");
            }
        } catch (const Error& error) {
            throw CellFault{excerpt(field.column.name), concat(excerpt(cell.raw), ' ', error.what())};
        } catch (CellFault& fault) {
            fault.column.insert(0, excerpt(field.column.name));
            throw;
        }
    }

    /// What text stands for: null if it is empty, and JSON in a column that takes it.
    const json::Value& contentOf(Field& field, const json::Value& cell, bool textCells) {
        const ColumnType type = field.column.type;
        if (!cell.isString() || type == ColumnType::string) {
            return cell;
        }
        const std::string_view text = cell.text(scratch_);
        if (type == ColumnType::json && !textCells) {
            return text.empty() ? json::null() : cell;
        }
        if (trim(text).empty()) {
            return json::null();
        }
        try {
            return type == ColumnType::json || type == ColumnType::table ? field.parsed.parse(text, maxDepth_) : cell;
        } catch (const SyntaxError& error) {
            throw Error(concat("isn't valid JSON at byte ", error.offset + 1, ": ", error.what()));
        }
    }

    void writeValue(Field& field, const json::Value& value) {
        const ColumnType type = field.column.type;
        if (type == ColumnType::json) {
            json::appendOnOneLine(out_, value.raw);
        } else if (type == ColumnType::table) {
            writeTable(field.nested, value);
        } else if (value.isArray() || value.isObject()) {
            throw Error(concat("is ", describe(value.type), ", which only a table or json column can hold"));
        } else if (type == ColumnType::string) {
            append(out_, '"', value.isString() ? value.escapedText() : value.raw, '"');
        } else {
            writeConverted(type, value);
        }
    }

    void writeConverted(ColumnType type, const json::Value& value) {
        const std::string_view text = trim(value.text(scratch_));
        const size_t start = out_.size();
        if (type == ColumnType::boolean) {
            out_ += readBoolean(text) ? "true" : "false";
        } else if (type == ColumnType::dateTime) {
            dates_.append(out_ += '"', text);
            out_ += '"';
        } else if (type == ColumnType::base64) {
            appendCheckedBase64(out_ += '"', value.isString() ? text : throw Error("isn't Base64 text"));
            out_ += '"';
        } else if (value.isNumber()) {
            out_ += text;
        } else {
            numbers_.append(out_, text);
        }
        if (type == ColumnType::integer) {
            makeWhole(out_, start);
        }
    }

    void writeTable(Table& table, const json::Value& rows) {
        if (!rows.isArray()) {
            throw Error("isn't a table, which is an array of rows");
        }
        out_ += '[';
        size_t index = 0;
        try {
            for (const json::Value& row : rows) {
                writeRow(table, row, false);
                out_ += ',';
                ++index;
            }
        } catch (const Error& error) {
            throw CellFault{concat('[', index, ']'), error.what()};
        } catch (CellFault& fault) {
            fault.column.insert(0, concat('[', index, "]."));
            throw;
        }
        close(']');
    }

    std::vector<SchemaColumn> columns_;
    Table table_;
    NumberReader numbers_;
    DateReader dates_;
    bool textCells_;
    size_t maxDepth_;
    json::Document row_;
    std::string scratch_;
    std::string out_;
};

Schema::Schema(const json::Value& schema, const std::string& path, TextFormat format, size_t maxDepth)
    : converter_(std::make_unique<Converter>(readColumns(schema, path), std::move(format), maxDepth)) {}

Schema::Schema(Schema&& other) noexcept = default;
Schema& Schema::operator=(Schema&& other) noexcept = default;
Schema::~Schema() = default;

std::string_view Schema::apply(std::string_view rowText) {
    return converter_->apply(rowText);
}

std::vector<std::string> Schema::columnNames() const {
    std::vector<std::string> names;
    for (const SchemaColumn& column : converter_->columns()) {
        names.push_back(column.name);
    }
    return names;
}

}  // namespace epc::rows
