#include "agent/agent_file.hpp"

#include <algorithm>

#include "agent/environment.hpp"
#include "input/relaxed_json.hpp"

namespace epc::sim {

using namespace settings;

namespace {

/// A value that the plugin checks, against this part of its own schema.
Binding forPlugin(json::Document& member, std::string_view object, std::string_view key) {
    return {data(member).read, [object, key](bool) {
                const std::string place = concat("configure.schema.json#/properties/", object, "/properties/", key);
                return json::Object().raw("allOf", concat('[', json::Object().text("$ref", place).str(), ']'));
            }};
}

std::vector<std::string> secretNamesOf(const CatalogueEntry& entry) {
    const json::Value& secret = entry.auth["Secret"];
    std::vector<std::string> names(secret.isString() ? 1 : 0, secret.text());
    for (const json::Value& byMethod : secret) {
        if (byMethod.isString()) {
            names.push_back(byMethod.text());
        }
    }
    return names;
}

void checkEndpoint(const CatalogueEntry& entry, const std::string& path) {
    if (entry.url.empty() && entry.path().empty()) {
        throw ErrorAt(path, "needs Url, or Company and Slug");
    }
    const std::vector<std::string> names = secretNamesOf(entry);
    if (!std::all_of(names.begin(), names.end(), isSecretName)) {
        throw ErrorAt(path + ".Auth.Secret", "must name the secret, as env:NAME or file:PATH, and not hold it");
    }
}

void checkScripts(const json::Value& scripts) {
    for (const json::Value& command : scripts) {
        std::vector<std::string> words;
        const std::string path = concat("Scripts.", excerpt(command.key));
        list(words, text).read(command, path);
        if (words.empty()) {
            throw ErrorAt(path, "needs a program");
        }
    }
}

std::string choiceIn(const json::Value& step) {
    std::string choice;
    for (const std::string_view key : {"Endpoint", "CompanyID", "EndpointID", "EndpointCopyID"}) {
        if (!step[key].isNull()) {
            append(choice, choice.empty() ? "" : ", ", key, ' ', excerpt(step[key].raw));
        }
    }
    return choice;
}

}  // namespace

std::string CatalogueEntry::path() const {
    return company.empty() || slug.empty()
               ? ""
               : concat(company, '/', group.empty() ? CatalogueEntry().group : group, '/', slug);
}

std::string withDefaultGroup(const std::string& path) {
    const std::vector<std::string_view> parts = split(path, '/');
    return parts.size() == 2 ? concat(parts[0], '/', CatalogueEntry().group, '/', parts[1]) : path;
}

Settings declare(CatalogueEntry& entry) {
    return {
        {"Name", text(entry.name), "What a step's Endpoint calls it."},
        {"CompanyID", identifier(entry.companyId), "Its company's ID."},
        {"EndpointID", identifier(entry.endpointId), "Its ID."},
        {"EndpointCopyID", identifier(entry.endpointCopyId), "The ID that its copies in other companies share."},
        {"Company", text(entry.company), "The URL is {BaseUrl}/api/endpoint/{Company}/{Group}/{Slug}."},
        {"Group", text(entry.group), "See Company."},
        {"Slug", text(entry.slug), "See Company."},
        {"Url", text(entry.url), "Instead of that URL. One that starts with / follows BaseUrl."},
        {"ContentType", forPlugin(entry.contentType, "Endpoint", "ContentType"), "json or xml."},
        {"Headers", forPlugin(entry.headers, "Endpoint", "Headers"), "Headers for each request to this origin."},
        {"Auth", forPlugin(entry.auth, "Endpoint", "Auth"), "The credential. Secret is env:NAME or file:PATH."},
        {"Tls", forPlugin(entry.tls, "Endpoint", "Tls"), "CaFile, CertFile and KeyFile."},
        {"Proxy", text(entry.proxy), "An HTTP proxy's URL. Unset: from http_proxy, https_proxy and no_proxy."},
        {"Task", text(entry.task), "On the embedded platform, a POST runs this operation, and nothing is stored."},
        {"Asynchronous", flag(entry.asynchronous), "With Task: answer at once, with the status Scheduled."},
    };
}

Settings declare(OperationEntry& entry) {
    return {
        {"Name", text(entry.name), "What the task services call it.", required},
        {"Kind", choice(entry.kind, {"load", "export"}), "Which service may invoke it."},
        {"Step", text(entry.step), "The step's file.", required},
        {"Input", text(entry.input), "The file of input rows."},
        {"Output", text(entry.output), "The file for the output rows."},
        {"Bulk", flag(entry.bulk), "One call for all rows."},
    };
}

Settings declare(EventHandlerEntry& entry) {
    return {
        {"Name", text(entry.name), "What getTaskStatus calls it.", required},
        {"Endpoint", text(entry.endpoint), "Where each task's output rows are posted.", required},
    };
}

Settings declare(AgentFile& agent) {
    return {
        {"BaseUrl", text(agent.baseUrl), "The platform's URL. --local replaces it."},
        {"CompanyID", identifier(agent.companyId), "The agent's own company, for a step's SameCompany."},
        {"Variables", data(agent.variables, json::Type::object), "{name: value} for ${#name}."},
        {"Endpoints", objects(agent.endpoints), "The endpoints that steps pick from."},
        {"MinPollInterval", number(agent.minPollInterval, 0, 1e9),
         "The shortest Polling.Interval that a step may set."},
        {"MinPollTimeout", number(agent.minPollTimeout, 0, 1e9), "The shortest Polling.Timeout that a step may set."},
        {"Limits", forPlugin(agent.limits, "Host", "Limits"), "Raises or lowers the connector's limits."},
        {"Scripts", data(agent.scripts, json::Type::object),
         "{\"type/name\": [program, argument, ...]} for workflows. They run in the agent file's folder."},
        {"Operations", objects(agent.operations), "What the embedded platform's tasks can run."},
        {"EventHandlers", objects(agent.eventHandlers), "Who gets the output of the embedded platform's tasks."},
    };
}

AgentFile AgentFile::read(const std::string& path) {
    AgentFile agent{path, std::filesystem::path(path).parent_path()};
    if (path.empty()) {
        return agent;
    }
    try {
        settings::read(declare(agent), *readRelaxedJson(path), "");
        for (size_t index = 0; index < agent.endpoints.size(); ++index) {
            checkEndpoint(agent.endpoints[index], concat("Endpoints[", index, ']'));
        }
        checkScripts(*agent.scripts);
    } catch (const ErrorAt& error) {
        throw Error(concat(path, ": ", error.what()));
    }
    return agent;
}

std::vector<std::string> AgentFile::credentialFiles() const {
    std::vector<std::string> files;
    for (const CatalogueEntry& entry : endpoints) {
        for (const json::Value& file : *entry.tls) {
            files.push_back(locate(file.text()));
        }
        for (const std::string& name : secretNamesOf(entry)) {
            files.push_back(name.starts_with("file:") ? locate(name.substr(name.find(':') + 1)) : "");
        }
    }
    return files;
}

const CatalogueEntry* AgentFile::endpointFor(const json::Value& step) const {
    const std::string choice = choiceIn(step);
    if (choice.empty()) {
        return endpoints.size() == 1 ? &endpoints.front() : nullptr;
    }
    const auto fits = [&](std::string_view key, const std::string& id) {
        return step[key].isNull() || step[key].text() == id;
    };
    const std::string name = step["Endpoint"].text();
    // A step that was copied to another company keeps its old IDs, and means the copy.
    const bool byCopy = !step["EndpointCopyID"].isNull();
    const bool inOwnCompany = byCopy && step["SameCompany"].isTrue() && !companyId.empty();
    std::vector<const CatalogueEntry*> matches;
    std::vector<std::string> names;
    for (const CatalogueEntry& entry : endpoints) {
        names.push_back(entry.name.empty() ? entry.path() : entry.name);
        const bool named = fits("Endpoint", entry.name) || withDefaultGroup(name) == entry.path();
        if (named && (inOwnCompany ? entry.companyId == companyId : fits("CompanyID", entry.companyId)) &&
            (byCopy ? fits("EndpointCopyID", entry.endpointCopyId) : fits("EndpointID", entry.endpointId))) {
            matches.push_back(&entry);
        }
    }
    if (matches.size() != 1) {
        const bool suggests = matches.empty() && !step["Endpoint"].isNull();
        throw Error(concat(path, " has ", matches.empty() ? "no endpoint" : "several endpoints", " with the step's ",
                           choice, suggests ? suggestion(name, {names.begin(), names.end()}) : ""));
    }
    return matches.front();
}

}  // namespace epc::sim
