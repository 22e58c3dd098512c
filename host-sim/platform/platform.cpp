#include "platform/platform.hpp"

#include "platform/access.hpp"
#include "platform/server.hpp"
#include "platform/storing_endpoint.hpp"

namespace epc::sim::platform {

class Platform::Parts {
public:
    explicit Parts(Options given)
        : options(std::move(given)),
          access(options),
          database(options.directory),
          records(database),
          server(options.address, options.port, [this](const Request& request) { return answer(request); }) {}

    const Options options;
    const Access access;
    Database database;
    RecordStore records;
    Server server;

private:
    Response answer(const Request& request) {
        const auto target = EndpointTarget::of(request);
        const Endpoint* endpoint = target ? findEndpoint(target->endpoint) : nullptr;
        try {
            access.check(request, endpoint);
            return route(request, target);
        } catch (const std::exception& failure) {
            return jsonError(asRefusal(failure));
        }
    }

    Response route(const Request& request, const std::optional<EndpointTarget>& target) {
        if (!target) {
            throw Refusal(404, concat("there is nothing at ", excerpt(request.path, 200),
                                      "; an endpoint is at /api/endpoint/{company}/{group}/{slug}"));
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
    try {
        parts_ = std::make_unique<Parts>(std::move(options));
    } catch (const std::system_error& error) {
        throw Error(error.what());
    }
}

Platform::~Platform() = default;

std::string Platform::url() const {
    return parts_->server.url();
}

std::string Platform::identity() const {
    return parts_->database.identity();
}

}  // namespace epc::sim::platform
