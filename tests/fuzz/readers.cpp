// Options, a file's bytes: rows; with option j, JSON, both strict and relaxed.
#include <simdjson.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fuzz.hpp"
#include "input/relaxed_json.hpp"
#include "input/row_reader.hpp"

using namespace epc;
using namespace epc::fuzz;

namespace {

/// A file that gives each piece to one read.
File fileOf(const std::vector<std::string_view>& pieces, const std::string& name) {
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends) == 0, "there is a socket pair");
    for (const std::string_view piece : pieces) {
        require(write(ends[1], piece.data(), piece.size()) >= 0, "the socket has room");
    }
    File file = File::duplicate(ends[0], name);
    close(ends[0]);
    close(ends[1]);
    return file;
}

void checkBatch(const sim::RowReader& reader, const sim::Rows& rows) {
    uint64_t count = 0;
    for (std::string_view lines = rows.lines; !lines.empty(); ++count) {
        const std::string_view line = takeLine(lines);
        require(!trim(line).empty() && isUtf8(line), "a row is UTF-8, and not blank", line);
        // A row of a JSON file is left for the plugin to check.
        require(isJsonLine(line) || (!reader.textCells && rows.problem.empty()), "a row that we write is JSON", line);
    }
    require(count == rows.count && count > 0, "a batch has as many rows as it says", rows.lines);
}

std::string transcript(const Input& input, const std::vector<std::string_view>& pieces) {
    sim::InputOptions options{.encoding = input.has('w') ? "windows-1250" : input.has('u') ? "utf-16" : ""};
    options.delimiter = input.has(';') ? std::optional(';') : std::nullopt;
    options.maxRowBytes = input.has('m') ? 40 : options.maxRowBytes;
    const char* name = input.has('c') ? "in.csv" : input.has('t') ? "in.tsv" : input.has('n') ? "in.json" : "in";
    std::string out;
    try {
        const auto reader = sim::openRows(fileOf(pieces, name), options);
        require(reader->schema.empty() || isJsonLine(reader->schema), "a table's schema is JSON", reader->schema);
        out = concat(reader->schema, reader->decimal, '\n');
        for (sim::Rows rows; reader->read(rows);) {
            checkBatch(*reader, rows);
            append(out, rows.problem, rows.lines);
        }
    } catch (const Error& error) {
        out += error.what();
    }
    return out;
}

bool isSame(const json::Value& ours, simdjson::dom::element theirs) {
    json::Value::Iterator inner = ours.begin();
    if (ours.isObject() && theirs.is_object()) {
        for (const auto [key, value] : simdjson::dom::object(theirs)) {
            if (inner == ours.end() || (*inner).key != key || !isSame(*inner, value)) {
                return false;
            }
            ++inner;
        }
        return inner == ours.end();
    }
    if (ours.isArray() && theirs.is_array()) {
        for (const simdjson::dom::element value : simdjson::dom::array(theirs)) {
            if (inner == ours.end() || !isSame(*inner, value)) {
                return false;
            }
            ++inner;
        }
        return inner == ours.end();
    }
    if (ours.isString()) {
        return theirs.is_string() && ours.text() == std::string_view(theirs);
    }
    return ours.isNumber() ? theirs.is_number() : ours.raw == simdjson::minify(theirs);
}

void checkJson(std::string_view text) {
    static json::Document ours;  // reused, as it is for rows
    static simdjson::dom::parser parser;
    const bool isValid = succeeds([&] { ours.parse(text, simdjson::DEFAULT_MAX_DEPTH); });
    const auto theirs = parser.parse(simdjson::padded_string(text));
    if (theirs.error() == simdjson::SUCCESS) {
        require(isValid && isSame(*ours, theirs.value_unsafe()), "simdjson's DOM reads the same", text);
    } else {
        // Unlike the DOM, we take numbers of any size and half a surrogate pair.
        require(!isValid || theirs.error() == simdjson::NUMBER_ERROR || theirs.error() == simdjson::STRING_ERROR ||
                    theirs.error() == simdjson::DEPTH_ERROR,
                "what simdjson's DOM refuses is refused", text);
    }
    std::string relaxed;
    succeeds([&] { relaxed = sim::parseRelaxedJson(text, "in")->raw; });
    if (succeeds([&] { json::validate(text); })) {
        requireSame(ours->raw, trim(text), "a value keeps its text");
        requireSame(relaxed, ours->raw, "relaxed reading leaves strict JSON alone");
        std::string line;
        json::appendOnOneLine(line, text);
        require(isJsonLine(line), "JSON fits one line", line);
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    Input input(data, size);
    const std::string_view bytes = input.field();
    if (input.has('j')) {
        checkJson(bytes);
    } else {
        requireSame(transcript(input, {bytes}), transcript(input, input.pieces(bytes)),
                    "rows are the same from a file and from a slow pipe");
    }
    return 0;
}
