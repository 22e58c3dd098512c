#include "job/local_platform.hpp"

#include <algorithm>

#include "agent/environment.hpp"
#include "job/configuration.hpp"
#include "support/digest.hpp"

namespace epc::sim {
namespace {

platform::Credential credentialOf(const json::Value& auth, const std::string& secret) {
    const std::string type = toLower(auth["Type"].text());
    if (type == "header") {
        return {auth["Name"].text(), secret};
    }
    if (type == "basic") {
        return {"Authorization",
                "Basic " + toBase64(concat(auth["Username"].isNull() ? "" : auth["Username"].text(), ':', secret))};
    }
    // The platform takes its tokens either way.
    return {"Authorization", "Bearer " + secret, secret};
}

}  // namespace

LocalPlatform::LocalPlatform(const host::Library& library, const AgentFile& agent, platform::Options options,
                             bool runsTasks, Log log, const std::string& tokenName)
    : library_(library), agent_(agent), directory_(options.directory), log_(std::move(log)) {
    for (const CatalogueEntry& entry : agent.endpoints) {
        if (!entry.path().empty()) {
            options.endpoints.push_back(endpointOf(entry));
        } else if (!entry.task.empty()) {
            throw Error(concat(agent.path, ": the endpoint with the Task ", entry.task, " needs Company and Slug"));
        }
    }
    for (const OperationEntry& entry : agent.operations) {
        options.operations.push_back({entry.name, static_cast<platform::Operation::Kind>(entry.kind)});
    }
    for (const EventHandlerEntry& entry : agent.eventHandlers) {
        agent.endpointFor(*json::Document(json::Object().text("Endpoint", entry.endpoint).str()));
        options.eventHandlers.push_back(
            {entry.name, [this, &entry](const std::string& file, const std::string& id, const std::stop_token& stop) {
                 return publish(entry, file, id, stop);
             }});
    }
    if (runsTasks && !agent.operations.empty()) {
        options.runJob = [this](const platform::Job& job) { return runOperation(job); };
    }
    platform_.emplace(std::move(options));
    base_ = {platform_->url(), platform_->identity()};
    if (!tokenName.empty()) {
        base_.auth = json::Object().text("Type", "bearer").text("Secret", tokenName).str();
    }
    platform_->startTasks();
}

platform::Endpoint LocalPlatform::endpointOf(const CatalogueEntry& entry) const {
    platform::Endpoint endpoint{entry.path(), {}, entry.task, entry.asynchronous};
    const json::Value& names = entry.auth["Secret"];
    if (names.isNull() || equalsIgnoringCase(entry.auth["Type"].text(), "oauth2")) {
        return endpoint;
    }
    const auto require = [&](const std::string& method, const json::Value& name) {
        std::string secret = randomUuid();
        try {
            secret = resolveSecret(name.text(), agent_.folder);
        } catch (const Error& error) {
            log_("warning", concat("the endpoint ", entry.path(), " will refuse requests: ", error.what()));
        }
        endpoint.credentials[method] = credentialOf(*entry.auth, secret);
    };
    if (names.isString()) {
        require("*", names);
    }
    for (const json::Value& name : names) {
        std::string method(name.key);
        std::transform(method.begin(), method.end(), method.begin(),
                       [](char c) { return static_cast<char>(c & ~0x20); });
        require(method, name);
    }
    return endpoint;
}

std::string LocalPlatform::statePath(const std::string& name, std::string_view extension) const {
    const std::filesystem::path folder = std::filesystem::path(directory_) / "states";
    std::filesystem::create_directories(folder);
    return folder / concat(Sha256().add(name).finishAsHex().substr(0, 32), extension);
}

platform::JobResult LocalPlatform::run(const std::string& name, JobOptions& options, Watcher watcher) const {
    options.local = base_;
    watcher.log = [&](std::string_view level, std::string_view message) { log_(level, concat(name, ": ", message)); };
    Summary summary;
    try {
        checkFilesAreDistinct(agent_, options);
        summary = runJob(library_, agent_, options, watcher);
    } catch (const std::runtime_error& error) {
        summary = Summary::refusal(error.what());
    }
    log_("info", concat(name, ": ", summary.toText(), summary.hasFailed() ? ": " : "", summary.error));
    return {!summary.hasFailed(), summary.hasFailed() ? summary.error : summary.toText()};
}

platform::JobResult LocalPlatform::runOperation(const platform::Job& job) const {
    const auto entry = std::find_if(agent_.operations.begin(), agent_.operations.end(),
                                    [&](const OperationEntry& each) { return each.name == job.operation; });
    if (entry == agent_.operations.end()) {
        return {false, concat("the agent file has no operation ", job.operation)};
    }
    JobOptions options{.stepFile = agent_.locate(entry->step),
                       .input = job.input ? "" : agent_.locate(entry->input),
                       .inputText = job.input,
                       .bulk = entry->bulk,
                       .parameters = job.parameters,
                       .spareParameters = true,
                       .taskRunId = concat(job.taskId),
                       .output = agent_.locate(entry->output)};
    if (JobSetup(library_, agent_, options).readsNewData()) {
        options.state = statePath("operation " + entry->name, ".json");
    }
    return run(concat("task ", job.taskId), options, {.output = job.output, .stop = job.stop});
}

platform::JobResult LocalPlatform::publish(const EventHandlerEntry& handler, const std::string& file,
                                           const std::string& operationId, const std::stop_token& stop) const {
    // With a key, the rows that a crash leaves in doubt are sent again, and the receiver can tell.
    constexpr std::string_view retries = R"({"RetryNumber":3,"RetryDelay":100,"RetryLogic":"EXPONENTIAL_BACKOFF"})";
    const std::string step =
        json::Object()
            .text("Endpoint", handler.endpoint)
            .text("IdempotencyHeader", "Idempotency-Key")
            .object("ErrorHandling", json::Object().raw("Functional", retries).raw("Technical", retries))
            .str();
    const auto send = [&](JobOptions options) {
        options.stepText = step;
        return run("handler " + handler.name, options, {.output = [](std::string_view) {}, .stop = stop});
    };
    // A resumed run passes over the rows that failed, so those go first.
    const std::string name = "publication " + operationId;
    const std::string rejects = statePath(name, ".rejects.jsonl");
    if (std::filesystem::exists(rejects) && !std::filesystem::is_empty(rejects)) {
        if (platform::JobResult result = send({.replay = rejects, .includeUnknown = true}); !result.succeeded) {
            return result;
        }
    }
    return send({.input = file, .rejects = rejects, .state = statePath(name, ".json")});
}

}  // namespace epc::sim
