// The agent file: the simulator's catalogue of endpoints, and its own settings.
#pragma once

#include <filesystem>

#include "support/settings.hpp"

namespace epc::sim {

struct CatalogueEntry {
    std::string name;
    std::string companyId;
    std::string endpointId;
    std::string endpointCopyId;
    std::string company;
    std::string group = "default-group";
    std::string slug;
    std::string url;
    std::string task;
    bool asynchronous = false;
    /// These go to the plugin as they are.
    json::Document contentType;
    json::Document headers;
    json::Document auth;
    json::Document tls;
    std::string proxy;

    /// "company/group/slug"; empty if it has none.
    std::string path() const;
};

struct OperationEntry {
    enum class Kind { load, exportData };

    std::string name;
    Kind kind = Kind::load;
    std::string step;
    std::string input;
    std::string output;
    bool bulk = false;
};

struct EventHandlerEntry {
    std::string name;
    std::string endpoint;
};

struct AgentFile {
    /// Throws Error. With no path, the agent is empty.
    static AgentFile read(const std::string& path);

    /// The entry that the step picks; null if it picks none and there isn't just one. Throws Error.
    const CatalogueEntry* endpointFor(const json::Value& step) const;
    /// A file name of the agent file's, from the working directory.
    std::string locate(const std::string& file) const { return file.empty() ? file : (folder / file).string(); }
    /// The files that hold the endpoints' secrets and certificates.
    std::vector<std::string> credentialFiles() const;

    std::string path;
    std::filesystem::path folder;

    std::string baseUrl;
    std::string companyId;
    json::Document variables;
    std::vector<CatalogueEntry> endpoints;
    double minPollInterval = 0;
    double minPollTimeout = 0;
    json::Document limits;
    json::Document scripts;
    std::vector<OperationEntry> operations;
    std::vector<EventHandlerEntry> eventHandlers;
};

settings::Settings declare(CatalogueEntry& entry);
settings::Settings declare(OperationEntry& entry);
settings::Settings declare(EventHandlerEntry& entry);
settings::Settings declare(AgentFile& agent);

/// "company/slug" with the default group put in; any other text as it is.
std::string withDefaultGroup(const std::string& path);

}  // namespace epc::sim
