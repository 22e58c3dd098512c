// Requests and answers, as the platform's services see them.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"
#include "support/json_writer.hpp"

namespace epc::sim::platform {

using Pairs = std::vector<std::pair<std::string, std::string>>;

constexpr size_t maxBodyBytes = size_t{512} << 20;

/// Ends a request with this status, and tells the client the cause.
class Refusal : public Error {
public:
    Refusal(int status, const std::string& cause, Pairs headers = {})
        : Error(cause), status(status), headers(std::move(headers)) {}
    int status;
    Pairs headers;
};

struct Request {
    std::string method;
    /// As it was sent, without the query.
    std::string path;
    /// The path's segments and the query's parameters, decoded.
    std::vector<std::string> segments;
    Pairs query;
    std::string_view headerLines;
    /// Receives the body, once. Throws Refusal if it is cut short or longer than `limit`.
    std::function<std::string(size_t limit)> readBody;
    /// Set when the server stops.
    std::stop_token stop;

    std::optional<std::string_view> header(std::string_view name) const;
    std::optional<std::string_view> parameter(std::string_view name) const;
    [[noreturn]] void refuseMethod(const std::string& allowed) const;
};

/// The part of a body that is written but not yet sent. A body that stays small is sent whole, with its length.
struct BodyBuffer {
    static constexpr size_t pieceSize = 256 << 10;

    std::string text;
    std::function<void()> send;

    void sendIfLarge() const {
        if (text.size() >= pieceSize) {
            send();
        }
    }
};

/// How much of an answer reaches the client.
enum class Delivery { whole, cutBody, lostAnswer, reset };

struct Response {
    int status = 200;
    std::string body;
    std::string_view contentType = "application/json; charset=utf-8";
    Pairs headers;
    /// Writes the rest of a body of any length.
    std::function<void(BodyBuffer&)> writeRest;
    Delivery delivery = Delivery::whole;
};

using Handler = std::function<Response(const Request&)>;

/// Where a request under /api/endpoint points.
struct EndpointTarget {
    /// Those of /api/endpoint/company/group/slug.
    static constexpr size_t segmentCount = 5;

    std::string endpoint;  ///< "company/group/slug"
    std::string id;        ///< in lower case; empty for the endpoint itself

    static std::optional<EndpointTarget> of(const Request& request);
};

/// A Refusal as it is; any other failure as a 500.
Refusal asRefusal(const std::exception& failure);
Response jsonError(const Refusal& refusal);

/// Throws Refusal, with the place, unless the body is JSON.
void requireJson(std::string_view body);

}  // namespace epc::sim::platform
