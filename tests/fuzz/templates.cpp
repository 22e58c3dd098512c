// Options, Data, rows (one a line), RowTemplate, schema, date format, XMLHeader, XMLFooter.
#include "fuzz.hpp"
#include "http/message.hpp"
#include "rows/schema.hpp"
#include "template/body.hpp"
#include "template/xml_check.hpp"

using namespace epc;
using namespace epc::fuzz;
using templates::Template;

namespace {

std::optional<rows::Schema> readSchema(Input& input) {
    const std::string_view text = input.field();
    const char* decimal = input.has('.') ? "." : input.has(',') ? "," : input.has('e') ? "either" : "";
    const rows::TextFormat format{input.has('t'), decimal, input.textField()};
    std::optional<rows::Schema> schema;
    succeeds([&] { schema.emplace(*json::Document(text), "Schema", format, json::defaultMaxDepth); });
    return schema;
}

std::vector<rows::Row> readRows(std::string_view lines, std::optional<rows::Schema> schema) {
    std::vector<rows::Row> all;
    while (!lines.empty()) {
        succeeds([&, text = takeLine(lines)]() mutable {
            if (schema) {
                text = schema->apply(text);
                require(isJsonLine(text), "a schema gives one line of JSON", text);
            }
            rows::Row row;
            row.parse(text);
            all.push_back(std::move(row));
        });
    }
    return all;
}

void checkBody(const templates::BodyTemplate::Source& source, const std::vector<rows::Row>& rows,
               templates::Scope scope) {
    const templates::BodyTemplate shape(source, "Step");
    templates::BodyWriter writer(shape, "/tmp");
    Spool body;
    writer.begin(scope, body);
    if (source.list) {
        scope.firstRow = scope.row;
        for (const rows::Row& row : rows) {
            scope.row = &row;
            succeeds([&] { writer.add(scope); });
        }
    } else {
        writer.add(scope);
    }
    writer.finish();
    std::string scratch;
    const std::string_view text = body.whole(scratch);
    if (trim(source.data).empty()) {
        require(text.empty(), "no Data gives no body", text);
    } else if (source.xml) {
        require(succeeds([&] { templates::checkXml(text, anyDepth); }), "an XML template gives well-formed XML", text);
    } else {
        require(isJson(text), "a JSON template gives valid JSON", text);
    }
}

std::string rendered(const Template& compiled, const templates::Scope& scope) {
    std::string out;
    compiled.render(out, scope);
    return out;
}

void checkRequestParts(std::string_view source, const templates::Scope& scope) {
    succeeds([&] {
        const std::string value = rendered(Template::header(source), scope);
        require(http::isHeaderValue(value), "a header holds no control character", value);
    });
    succeeds([&] {
        const std::string path = rendered(Template::path(source), scope);
        std::string legal;
        http::appendAsUrl(legal, path);
        requireSame(path, legal, "a path needs no more encoding");
    });
    succeeds([&] {
        const std::string value = rendered(Template::queryValue(source), scope);
        require(value.find_first_of("&=#+ ") == std::string::npos, "a query value stays one value", value);
    });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    Input input(data, size);
    templates::BodyTemplate::Source source{.data = input.textField(), .xml = input.has('x'), .list = input.has('l')};
    const std::string_view lines = input.field();
    if (std::string rowTemplate = input.textField(); !rowTemplate.empty()) {
        source.rowTemplate = std::move(rowTemplate);
    }
    const std::vector<rows::Row> rows = readRows(lines, readSchema(input));
    source.xmlHeader = input.has('w') ? input.textField() : "<rows>";
    source.xmlFooter = input.has('w') ? input.textField() : "</rows>";

    templates::Values values;
    if (!rows.empty()) {
        values.setMembers(rows.back().value());
    }
    const templates::Scope scope{rows.empty() ? nullptr : &rows.front(), nullptr, &values, &values, &values};
    if (input.has('u')) {
        checkRequestParts(source.data, scope);
    } else {
        succeeds([&] { checkBody(source, rows, scope); });
    }
    return 0;
}
