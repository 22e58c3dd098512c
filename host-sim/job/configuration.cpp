#include "job/configuration.hpp"

#include <Poco/URI.h>

#include "agent/environment.hpp"
#include "input/relaxed_json.hpp"
#include "job/summary.hpp"

namespace epc::sim {
namespace {

std::string endpointUrl(const std::string& path) {
    std::string url = "/api/endpoint/";
    Poco::URI::encode(path, "?#", url);
    return url;
}

/// With --local and no agent file, whatever a step picks is there.
std::string pathWithoutCatalogue(const json::Value& step) {
    const auto nameOr = [&](std::string_view key, const std::string& fallback) {
        return step[key].isNull() ? fallback : step[key].text();
    };
    const std::string slug = nameOr("Endpoint", nameOr("EndpointID", nameOr("EndpointCopyID", "data")));
    return withDefaultGroup(slug.find('/') != std::string::npos ? slug
                                                                : concat(nameOr("CompanyID", "local"), '/', slug));
}

}  // namespace

JobSetup::JobSetup(const host::Library& library, const AgentFile& agent, const JobOptions& options)
    : library(library),
      agent(agent),
      options(options),
      step(options.stepFile.empty() ? json::Document(options.stepText) : readRelaxedJson(options.stepFile)) {
    if (!step->isObject()) {
        throw Error(concat(options.stepFile, ": a step must be an object, not ", describe(step->type)));
    }
}

std::unique_ptr<RowSource> JobSetup::openRows() const {
    const uint64_t given = countIn(agent.limits["MaxRowBytes"]);
    return RowSource::open(options, followed.mark, given > 0 ? given : InputOptions().maxRowBytes);
}

bool JobSetup::readsNewData() const {
    return equalsIgnoringCase(step["RequestType"].text(), "getnewdata");
}

json::Object JobSetup::endpoint() {
    CatalogueEntry bare{.url = options.url};
    const CatalogueEntry* entry = &bare;
    if (options.url.empty() && !agent.endpoints.empty()) {
        entry = agent.endpointFor(*step);
        if (entry == nullptr) {
            throw Error(concat(options.stepFile,
                               ": the step picks no endpoint; give it Endpoint, or CompanyID and EndpointID"));
        }
        endpointName_ = concat(agent.path, ": Endpoints[", entry - agent.endpoints.data(), ']');
    } else if (options.url.empty() && options.local) {
        bare.url = endpointUrl(pathWithoutCatalogue(*step));
    } else if (options.url.empty()) {
        throw Error("there is no endpoint: give --url, --local, or an --agent file with Endpoints");
    }

    json::Object out;
    std::string url = entry->url.empty() ? endpointUrl(entry->path()) : entry->url;
    const bool isLocal = url.starts_with('/') && options.local;
    if (url.starts_with('/')) {
        const std::string& base = options.local ? options.local->url : agent.baseUrl;
        if (base.empty()) {
            throw Error(concat("the endpoint ", url, " needs the agent file's BaseUrl, or --local"));
        }
        url.insert(0, base, 0, base.find_last_not_of('/') + 1);
    }
    return out.text("Url", url)
        .raw("ContentType", entry->contentType->raw)
        .raw("Headers", entry->headers->raw)
        .raw("Auth", isLocal && entry->auth->isNull() ? options.local->auth : entry->auth->raw)
        .raw("Tls", entry->tls->raw)
        .textOrNull("Proxy", isLocal                ? ""
                             : entry->proxy.empty() ? proxyFor(url)
                                                    : entry->proxy)
        .textOrNull("Identity", isLocal ? "local:" + options.local->identity : "");
}

void JobSetup::describeInput(const RowSource* rows) {
    if (!configuration_.empty()) {
        return;  // a follower's next file; the schema may have been a pipe
    }
    const std::string own = rows != nullptr ? rows->schema : "";
    const std::string schema = options.schema.empty() ? own : std::string(readRelaxedJson(options.schema)->raw);
    const bool textCells = rows != nullptr && rows->textCells;
    const std::string decimal = options.decimal.empty() && rows != nullptr ? rows->decimal : options.decimal;
    if (schema.empty() && (!options.decimal.empty() || !options.dateFormat.empty())) {
        throw Error("--decimal and --date-format need --schema, which says which columns are numbers and dates");
    }
    if (!schema.empty() && (textCells || !own.empty())) {
        // A replay can't learn these from the rows.
        std::string line;
        json::appendOnOneLine(line, options.schema.empty() ? own : "null");
        rejectFormat =
            json::Object().raw("Schema", line).flag("TextCells", textCells).textOrNull("Decimal", decimal).str();
    }

    json::Object input;
    input.raw("Schema", schema.empty() ? "null" : schema)
        .flag("TextCells", textCells)
        .text("Decimal", decimal)
        .text("DateFormat", options.dateFormat);
    json::Object host;
    host.raw("Variables", agent.variables->raw)
        .number("MinPollInterval", agent.minPollInterval)
        .number("MinPollTimeout", agent.minPollTimeout)
        .raw("Limits", agent.limits->raw)
        .text("TempDirectory", tempDirectory())
        .text("BaseDirectory", agent.folder.string())
        .flag("VirtualTime", options.virtualTime);
    configuration_ = json::Object()
                         .raw("Step", step->raw)
                         .object("Endpoint", endpoint())
                         .flag("Bulk", options.bulk)
                         .object("Input", input)
                         .object("Host", host)
                         .str();
}

void JobSetup::configure(host::Connector& connector) const try {
    connector.configure(configuration_);
} catch (const host::CallFailed& failure) {
    throw Error(explain(failure));
}

json::Object JobSetup::startOptions() const {
    json::Object start;
    json::Object parameters;
    for (const auto& [name, value] : options.parameters) {
        parameters.text(name, value);
    }
    if (!options.parameters.empty()) {
        start.object("Parameters", parameters);
    }
    if (!options.taskRunId.empty()) {
        start.text("TaskRunId", options.taskRunId);
    }
    for (const auto& [key, isSet] :
         {std::pair("HasInput", options.hasInput()), std::pair("SpareParameters", options.spareParameters),
          std::pair("DryRun", options.dryRun), std::pair("RawContent", !options.saveContent.empty())}) {
        if (isSet) {
            start.flag(key, true);
        }
    }
    return start;
}

std::string JobSetup::explain(const host::CallFailed& failure) const {
    std::string message = json::Document(failure.what())["Message"].text();
    const std::string schemaFile = options.schema.empty() ? options.input : options.schema;
    const std::pair<std::string_view, std::string> places[] = {
        {"Step.", options.stepFile + ": "},
        {"Step", options.stepFile},
        {"Endpoint.Url", endpointName_.empty() ? "--url" : endpointName_ + ".Url"},
        {"Endpoint", endpointName_.empty() ? "the endpoint" : endpointName_},
        {"Input.Schema", schemaFile + ": Schema"},
        {"Decimal", "--decimal"},
        {"DateFormat", "--date-format"},
        {"Host.VirtualTime", "--virtual-time"},
        {"Host.", agent.path + ": "},
        {"Parameters.", "parameter "},
        {"Checkpoint:", concat("the checkpoint in ", options.state)},
        {"TaskRunId", "--task-run-id"},
        {"HasInput", "--input"},
    };
    for (const auto& [prefix, place] : places) {
        if (message.starts_with(prefix)) {
            return place + message.substr(prefix.size());
        }
    }
    return message;
}

}  // namespace epc::sim
