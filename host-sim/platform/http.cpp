#include "platform/http.hpp"

#include "support/json.hpp"

namespace epc::sim::platform {

// Poco's parsed headers won't do: it takes a value with "=?" for an encoded word, and changes it.
std::optional<std::string_view> Request::header(std::string_view name) const {
    for (std::string_view rest = headerLines; !rest.empty();) {
        const std::string_view line = takeLine(rest);
        if (line.find(':') == name.size() && equalsIgnoringCase(line.substr(0, name.size()), name)) {
            return trim(line.substr(name.size() + 1));
        }
    }
    return std::nullopt;
}

std::optional<std::string_view> Request::parameter(std::string_view name) const {
    for (const auto& [key, value] : query) {
        if (key == name) {
            return value;
        }
    }
    return std::nullopt;
}

void Request::refuseMethod(const std::string& allowed) const {
    throw Refusal(405, concat(excerpt(path, 200), " takes ", allowed, ", not ", excerpt(method)), {{"Allow", allowed}});
}

std::optional<EndpointTarget> EndpointTarget::of(const Request& request) {
    const std::vector<std::string>& parts = request.segments;
    const bool hasId = parts.size() == segmentCount + 1;
    if ((parts.size() != segmentCount && !hasId) || parts[0] != "api" || parts[1] != "endpoint") {
        return std::nullopt;
    }
    return EndpointTarget{concat(parts[2], '/', parts[3], '/', parts[4]), hasId ? toLower(parts.back()) : ""};
}

Refusal asRefusal(const std::exception& failure) {
    const auto* refusal = dynamic_cast<const Refusal*>(&failure);
    return refusal != nullptr ? *refusal : Refusal(500, failure.what());
}

Response jsonError(const Refusal& refusal) {
    return {.status = refusal.status,
            .body = json::Object().text("Error", refusal.what()).str(),
            .headers = refusal.headers};
}

void requireJson(std::string_view body) {
    // A listing nests each record two levels deeper, and must stay readable.
    constexpr size_t maxDepth = json::defaultMaxDepth - 2;
    try {
        json::validate(body, maxDepth);
    } catch (const SyntaxError& error) {
        throw Refusal(400, concat("the body isn't JSON: ", lineAndColumn(body, error.offset), ": ", error.what()));
    }
}

}  // namespace epc::sim::platform
