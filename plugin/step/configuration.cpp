#include "step/configuration.hpp"

#include <utility>

namespace epc::step {

using namespace settings;

namespace {

// Recursion over a document of this depth still fits a thread's stack.
constexpr int64_t deepestAllowed = 2048;

void readMessage(const Settings& settings, json::Document& document, std::string_view text) {
    try {
        read(settings, document.parse(text), "");
    } catch (const SyntaxError& error) {
        throw ErrorAt(
            "", concat("the message isn't valid JSON at ", lineAndColumn(text, error.offset), ": ", error.what()));
    }
}

}  // namespace

Settings declare(Limits& limits) {
    constexpr int64_t mostParsable = (int64_t{4} << 30) - 1;
    return {
        {"MaxStepBytes", integer(limits.stepBytes, 1, mostParsable), "The longest step."},
        {"MaxRowBytes", integer(limits.rowBytes, 1, mostParsable), "The longest input row."},
        {"MaxDepth", integer(limits.depth, 1, deepestAllowed), "The deepest nesting in a row or an answer."},
        {"MaxHeaderBytes", integer(limits.headerBytes, 1, 1 << 30), "The longest head of an answer."},
        {"MaxResponseBytes", integer(limits.responseBytes, 1), "The longest body of an answer, after decompression."},
        {"MaxParsedBytes", integer(limits.parsedBytes, 1, mostParsable), "The same, where the body must be parsed."},
    };
}

Settings declare(Host& host) {
    return {
        {"Variables", data(host.variables, json::Type::object), "{name: value} for ${#name}."},
        {"MinPollInterval", number(host.minPollInterval, 0, 1e9), "The shortest Polling.Interval that a step may set."},
        {"MinPollTimeout", number(host.minPollTimeout, 0, 1e9), "The shortest Polling.Timeout that a step may set."},
        {"Limits", object(host.limits), "Sizes past which the connector refuses."},
        {"TempDirectory", text(host.tempDirectory), "Where large bodies are spooled."},
        {"BaseDirectory", text(host.baseDirectory), "Where the endpoint's relative file names count from."},
        {"VirtualTime", flag(host.virtualTime), "Skips waits while counting them. Only for an endpoint on loopback."},
    };
}

Settings declare(Input& input) {
    return {
        {"Schema", data(input.schema), "The columns and their types, in either of the vendor's notations."},
        {"TextCells", flag(input.textCells), "Every cell is text, as in CSV, so a json column's text is parsed."},
        {"Decimal", text(input.decimal),
         "The decimal mark in text cells: \".\", \",\", or \"either\" to refuse 1.234."},
        {"DateFormat", text(input.dateFormat), "The form of dates in text cells, in strptime's notation."},
    };
}

Settings declare(Configuration& configuration) {
    return {
        {"Step", data(configuration.step, json::Type::object), "The step, as in step.schema.json.", required},
        {"Endpoint", object(configuration.endpoint), "The endpoint that the step picks.", required},
        {"Bulk", flag(configuration.bulk), "One call for all rows, not one for each."},
        {"Input", object(configuration.input), "How the rows' cells are read."},
        {"Host", object(configuration.host), "The host's own settings."},
    };
}

Settings declare(RunOptions& options) {
    return {
        {"HasInput", flag(options.hasInput),
         "Rows will be fed. Otherwise the run makes one call, which counts as a row."},
        {"TaskRunId", identifier(options.taskRunId), "Sent as int-parent-taskrun-id."},
        {"OperationId", text(options.operationId),
         "Starts each idempotency key. Unset: the checkpoint's, else a new UUID."},
        {"FirstRow", integer(options.firstRow, 1), "The number of the first row fed."},
        {"Parameters", data(options.parameters, json::Type::object),
         "Overrides the step's. Text is converted to the type of the default."},
        {"SpareParameters", flag(options.spareParameters),
         "Parameters that the step doesn't know are ignored, not refused."},
        {"Checkpoint", data(options.checkpoint), "The latest CHECKPOINT, or the vendor's. {} and \"\" mean none."},
        {"RewindTo", text(options.rewindTo), "getnewdata: deliver again the records from this time on."},
        {"Resumable", flag(options.resumable), "The host stores checkpoints of a load, so that a later run can go on."},
        {"DryRun", flag(options.dryRun), "Sends nothing; the output rows describe the requests (dry-run.schema.json)."},
        {"RawContent", flag(options.rawContent), "Bodies come as CONTENT events, not inside the output rows."},
    };
}

Configuration readConfiguration(std::string_view message) {
    Configuration configuration;
    json::Document document;
    readMessage(declare(configuration), document, message);
    if (const int64_t limit = configuration.host.limits.stepBytes;
        std::cmp_greater(configuration.step->raw.size(), limit)) {
        throw ErrorAt("Step", concat("is longer than the limit of ", limit, " bytes (MaxStepBytes)"));
    }
    return configuration;
}

RunOptions& RunOptionsReader::read(std::string_view message) {
    constexpr size_t longestKept = 4096;
    json::Document large;
    options_ = {};
    readMessage(settings_, message.size() > longestKept ? large : message_, message.empty() ? "{}" : message);
    RunOptions& options = options_;
    // The vendor keeps its checkpoint as text.
    if (options.checkpoint->isString()) {
        const std::string text = options.checkpoint->text();
        try {
            options.checkpoint.parse(trim(text).empty() ? "null" : text);
        } catch (const SyntaxError& error) {
            throw ErrorAt("Checkpoint", concat("is damaged: ", error.what()));
        }
    }
    if (options.checkpoint->isObject() && options.checkpoint->size == 0) {
        options.checkpoint = {};
    }
    if (options.operationId.empty() && options.checkpoint["OperationId"].isString()) {
        options.operationId = options.checkpoint["OperationId"].text();
    }
    if (!http::isHeaderValue(options.taskRunId) || !http::isHeaderValue(options.operationId)) {
        throw ErrorAt(http::isHeaderValue(options.taskRunId) ? "OperationId" : "TaskRunId",
                      "goes into a header, so it can't hold a line break or a control character");
    }
    return options;
}

}  // namespace epc::step
