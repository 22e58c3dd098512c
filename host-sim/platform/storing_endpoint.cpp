#include "platform/storing_endpoint.hpp"

#include <limits>

namespace epc::sim::platform {
namespace {

bool isMeantAsJson(const Request& request, std::string_view body) {
    const std::string_view header = request.header("Content-Type").value_or("");
    const std::string type = toLower(trim(header.substr(0, header.find(';'))));
    // curl sends the form type unless told otherwise, so it says nothing about the body.
    if (type.empty() || type == "application/x-www-form-urlencoded") {
        return trim(body).starts_with('{') || trim(body).starts_with('[');
    }
    return type.ends_with("/json") || type.ends_with("+json");
}

RecordBody readRecord(const Request& request) {
    RecordBody body{request.readBody(maxBodyBytes)};
    body.isJson = isMeantAsJson(request, body.bytes);
    if (body.isJson) {
        requireJson(body.bytes);
    } else if (!isUtf8(body.bytes)) {
        throw Refusal(400, "the body isn't UTF-8 text: " + lineAndColumn(body.bytes, validUtf8Length(body.bytes)));
    }
    return body;
}

Response listRecords(RecordStore& records, const Request& request, const std::string& endpoint) {
    const auto sinceText = request.parameter("since");
    const auto since = sinceText ? parseIso(*sinceText) : Instant();
    if (!since) {
        throw Refusal(400, concat("since must be a time such as 2026-10-23T09:15:00Z, with + written as %2B, not \"",
                                  excerpt(*sinceText), '"'));
    }
    const auto limitText = request.parameter("limit");
    const auto limit = limitText ? toNumber<int64_t>(*limitText) : std::numeric_limits<int64_t>::max();
    if (!limit || *limit < 0) {
        throw Refusal(400, concat("limit must be a whole number from 0, not \"", excerpt(*limitText), '"'));
    }
    return {.writeRest = [&records, endpoint, since, limit](BodyBuffer& out) {
        records.writeList(endpoint, *since, *limit, out);
    }};
}

void requireFound(bool found, const EndpointTarget& target) {
    if (!found) {
        throw Refusal(404, concat(excerpt(target.endpoint), " has no record ", excerpt(target.id)));
    }
}

Response withId(int status, const std::string& id) {
    return {status, json::Object().text("ID", id).str()};
}

Response serveRecord(RecordStore& records, const Request& request, const EndpointTarget& target) {
    if (request.method == "GET") {
        return {
            .writeRest = [&records, target](BodyBuffer& out) { requireFound(records.writeOne(target, out), target); }};
    }
    if (request.method == "PUT") {
        requireFound(records.replace(target, readRecord(request)), target);
        return withId(200, target.id);
    }
    if (request.method == "DELETE") {
        requireFound(records.remove(target), target);
        return {.status = 204, .contentType = ""};
    }
    request.refuseMethod("GET, PUT, DELETE");
}

}  // namespace

Response serveStoringEndpoint(RecordStore& records, const Request& request, const EndpointTarget& target) {
    if (!target.id.empty()) {
        return serveRecord(records, request, target);
    }
    if (request.method == "POST") {
        const std::string key(request.header("Idempotency-Key").value_or(""));
        return withId(201, records.add(target.endpoint, readRecord(request), key));
    }
    if (request.method == "GET") {
        return listRecords(records, request, target.endpoint);
    }
    request.refuseMethod("GET, POST");
}

}  // namespace epc::sim::platform
