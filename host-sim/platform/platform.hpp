// The embedded platform: endpoints, tasks and scripted faults, served over HTTP from one folder.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/json.hpp"

namespace epc::sim::platform {

struct Credential {
    std::string header;      ///< "Authorization"
    std::string value;       ///< the header's whole value: "Bearer x"
    std::string queryToken;  ///< if not empty, ?access_token= with this value is accepted too
};

struct Endpoint {
    std::string path;  ///< "company/group/slug"
    /// By upper-case method, or "*". With none the endpoint is open; otherwise a method with no entry gets 403.
    std::map<std::string, Credential> credentials;
    /// If not empty, the endpoint runs this operation as a task instead of storing records.
    std::string operation;
    bool asynchronous = false;
};

/// One run of an operation.
struct Job {
    std::string operation;
    std::vector<std::pair<std::string, std::string>> parameters;
    /// The JSON that was posted to a bound endpoint.
    std::optional<std::string> input;
    int64_t taskId = 0;
    /// Takes the run's output, in pieces that may end inside a line. If it can't be stored, the job is stopped.
    std::function<void(std::string_view jsonLines)> output;
    std::stop_token stop;
};

struct JobResult {
    bool succeeded = false;
    std::string message;
};

struct Operation {
    std::string name;
    enum class Kind { load, exportData } kind = Kind::load;
};

struct EventHandler {
    std::string name;
    /// Sends a task's output rows on. The ID is the same after a restart, so that no row need be sent twice.
    /// Called on the publishing thread, one call at a time, possibly while a job runs.
    std::function<JobResult(const std::string& jsonLinesFile, const std::string& operationId, std::stop_token)> publish;
};

struct Options {
    std::string directory;
    std::string address = "127.0.0.1";
    uint16_t port = 0;
    /// A bearer or query token. An address beyond loopback requires one, and then every request needs it, except to
    /// an endpoint with credentials of its own.
    std::string token;
    std::vector<Endpoint> endpoints;
    /// The faults file; null for none.
    json::Document faults;
    std::vector<Operation> operations;
    std::vector<EventHandler> eventHandlers;
    /// Blocks until the run ends; called on the task thread. If empty, this process runs no tasks.
    std::function<JobResult(const Job&)> runJob;
};

class Platform {
public:
    /// Creates the folder and the database, and listens. Throws Error.
    explicit Platform(Options options);
    /// Stops the running job and publication, waits for them, and closes every connection.
    ~Platform();

    /// Begins recovery and running queued tasks. It is a step of its own because a job needs url().
    void startTasks();

    /// "http://127.0.0.1:PORT"
    std::string url() const;
    /// A UUID that is the same on every start with this folder.
    std::string identity() const;

private:
    class Parts;
    std::unique_ptr<Parts> parts_;
};

/// The JSON Schema of the faults file.
std::string faultsSchema();

}  // namespace epc::sim::platform
