#pragma once

#include <optional>
#include <string>
#include <vector>

#include "http/url.hpp"
#include "support/error.hpp"
#include "support/instant.hpp"
#include "support/spool.hpp"

namespace epc::http {

enum class Method { post, get, put, patch, remove };

std::string_view nameOf(Method method);

constexpr bool isSafeToRepeat(Method method) {
    return method != Method::post && method != Method::patch;
}

bool isHeaderName(std::string_view text);
bool isHeaderValue(std::string_view text);

/// One request, as a view of its parts.
struct Request {
    Method method;
    const Url& url;
    /// Whole lines. The client adds Host and Content-Length.
    std::string_view headers;
    const Spool* body;
    /// Whether it may be sent again when a kept-alive connection dies under it.
    bool repeatable;
    /// Seconds, from the name look-up to the response's last byte.
    double timeout;
    /// The longest body to accept, and the name of that limit.
    uint64_t bodyLimit;
    std::string_view bodyLimitName;
    /// The part of the timeout that earlier redirects have used.
    double spent = 0;
};

/// A response's header fields, in their order, with repeated ones apart.
class Headers {
public:
    struct Field {
        std::string_view name;
        std::string_view value;
    };

    void add(std::string_view name, std::string_view value);
    void clear();

    size_t size() const { return ends_.size() / 2; }
    Field operator[](size_t index) const;
    /// The first of that name, in any letter case.
    std::optional<std::string_view> find(std::string_view name) const;

private:
    std::string text_;
    std::vector<size_t> ends_;
};

struct Response {
    int status = 0;
    Headers headers;
    /// With gzip or deflate undone.
    Spool body;
    /// A compression that is still on the body.
    std::string packedAs;
    /// What the exchange took of its timeout.
    double seconds = 0;

    bool isSuccess() const { return status / 100 == 2; }
    /// From Content-Type; empty if it names none.
    std::string_view charset() const;
    /// The server's clock, from the Date header.
    std::optional<Instant> date() const;
    /// The target of the Link header's rel="next".
    std::optional<std::string_view> nextLink() const;
};

/// No complete answer came.
class TransportError : public Error {
public:
    enum class Cause {
        /// The peer closed or reset the connection, or couldn't be reached.
        connection,
        timeout,
        interrupted,
        /// A bad certificate, a malformed answer, a limit.
        other,
    };

    TransportError(Cause cause, const std::string& message) : Error(message), cause(cause) {}

    Cause cause;
    /// Whether any byte of the request left.
    bool sent = false;
    /// That of an answer which began, else 0.
    int status = 0;
};

}  // namespace epc::http
