#include "platform/platform.hpp"

#include "platform/access.hpp"
#include "platform/bound_endpoint.hpp"
#include "platform/faults.hpp"
#include "platform/operations.hpp"
#include "platform/server.hpp"
#include "platform/storing_endpoint.hpp"
#include "platform/task_runner.hpp"
#include "platform/task_services.hpp"

namespace epc::sim::platform {
namespace {

template <class Attempt>
Response answerOrExplain(const Request& request, Attempt attempt) {
    try {
        return attempt();
    } catch (const std::exception& failure) {
        return (isForTaskServices(request) ? xmlFault : jsonError)(asRefusal(failure));
    }
}

}  // namespace

class Platform::Parts {
public:
    explicit Parts(Options given)
        : options(std::move(given)),
          access(options),
          faults(*options.faults),
          database(options.directory),
          records(database),
          tasks(database),
          server(options.address, options.port, [this](const Request& request) { return answer(request); }) {}

    const Options options;
    const Access access;
    Faults faults;
    Database database;
    RecordStore records;
    TaskStore tasks;
    Server server;
    /// Stops before the server does, since a job may call the platform as it winds down.
    std::optional<TaskRunner> runner;

private:
    Response answer(const Request& request) {
        const auto target = EndpointTarget::of(request);
        const Endpoint* endpoint = target ? findEndpoint(target->endpoint) : nullptr;
        const auto usualAnswer = [&] {
            return answerOrExplain(request, [&] { return route(request, target, endpoint); });
        };
        return answerOrExplain(request, [&] {
            access.check(request, endpoint);
            return faults.answer(request, usualAnswer);
        });
    }

    Response route(const Request& request, const std::optional<EndpointTarget>& target, const Endpoint* endpoint) {
        if (isForTaskServices(request)) {
            return serveTaskService(tasks, options.operations, request);
        }
        if (!target) {
            throw Refusal(404, concat("there is nothing at ", excerpt(request.path, 200),
                                      "; try /api/endpoint/{company}/{group}/{slug} or /xmlRpcOverHttp/{service}"));
        }
        if (endpoint != nullptr && !endpoint->operation.empty()) {
            return serveBoundEndpoint(tasks, options, *endpoint, request, *target);
        }
        return serveStoringEndpoint(records, request, *target);
    }

    const Endpoint* findEndpoint(const std::string& path) const {
        for (const Endpoint& endpoint : options.endpoints) {
            if (endpoint.path == path) {
                return &endpoint;
            }
        }
        return nullptr;
    }
};

Platform::Platform(Options options) {
    checkNames(options);
    try {
        parts_ = std::make_unique<Parts>(std::move(options));
    } catch (const std::system_error& error) {
        throw Error(error.what());
    }
}

Platform::~Platform() = default;

void Platform::startTasks() {
    if (parts_->options.runJob && !parts_->runner) {
        parts_->runner.emplace(parts_->tasks, parts_->options);
    }
}

std::string Platform::url() const {
    return parts_->server.url();
}

std::string Platform::identity() const {
    return parts_->database.identity();
}

}  // namespace epc::sim::platform
