#include "platform/platform.hpp"

#include "platform/access.hpp"
#include "platform/faults.hpp"
#include "platform/server.hpp"
#include "platform/storing_endpoint.hpp"

namespace epc::sim::platform {

class Platform::Parts {
public:
    explicit Parts(Options given)
        : options(std::move(given)),
          access(options),
          faults(*options.faults),
          database(options.directory),
          records(database),
          server(options.address, options.port, [this](const Request& request) { return answer(request); }) {}

    const Options options;
    const Access access;
    Faults faults;
    Database database;
    RecordStore records;
    Server server;

private:
    Response answer(const Request& request) {
        const auto target = EndpointTarget::of(request);
        const Endpoint* endpoint = target ? findEndpoint(target->endpoint) : nullptr;
        const auto orError = [](const auto& attempt) {
            try {
                return attempt();
            } catch (const std::exception& failure) {
                return jsonError(asRefusal(failure));
            }
        };
        return orError([&] {
            access.check(request, endpoint);
            return faults.answer(request, [&] { return orError([&] { return route(request, target); }); });
        });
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
