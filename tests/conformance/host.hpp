// A small host for the tests, which drives the built library through its C ABI.
#pragma once

#include <catch2/catch.hpp>
#include <map>

#include "endpoint_connector.h"
#include "server.hpp"
#include "support/json.hpp"
#include "support/json_writer.hpp"

namespace epc::host {
class Connector;
class Library;
}  // namespace epc::host

namespace epc::test {

using Catch::Contains;
using Lines = std::vector<std::string>;

const host::Library& library();

/// Strings that are "members" hold JSON members without their braces, such as `"Auth": {...}`.
struct Job {
    /// Members.
    std::string step;
    std::string url;
    /// JSON Lines; with none, the run has no input.
    std::optional<std::string> rows;
    bool bulk = false;
    /// Members of the endpoint, of "Input", of "Host" and of the start message.
    std::string endpoint;
    std::string input;
    std::string host;
    std::string start;
    bool virtualTime = true;
    /// The answers to ASK events, by name.
    std::map<std::string, std::string> secrets;
    /// Called for each event. It may cancel the run.
    std::function<void(const epc_event& event, const std::function<void()>& cancel)> onEvent;

    std::string configuration() const;
};

struct Reject {
    uint64_t firstRow;
    uint64_t rowCount;
    std::string outcome;
    std::string kind;
    std::string message;
    /// The whole event.
    std::string json;
};

struct Result {
    std::string status() const { return end["Status"].text(); }
    std::string error() const { return end["Error"]["Message"].text(); }
    /// "delivered/rejected/unknown/not sent"
    std::string counts() const;
    double skippedSeconds() const { return std::stod(end["SkippedSeconds"].text()); }
    /// A member of each output row: a string's text, or any other value's JSON.
    Lines column(std::string_view name) const;

    /// The output rows.
    Lines rows;
    std::vector<Reject> rejects;
    /// The messages, one a line.
    std::string log;
    Lines checkpoints;
    /// The bytes of all events.
    std::string everything;
    json::Document end;
};

/// A configured handle, for several runs.
class Handle {
public:
    explicit Handle(const Job& job);
    ~Handle();

    /// Uses the job's rows, start members, secrets and callback.
    Result run(const Job& job);
    host::Connector& connector() { return *connector_; }

private:
    std::unique_ptr<host::Connector> connector_;
};

Result run(const Job& job);

/// The message with which the job is refused, by epc_configure or epc_start; "accepted" if it isn't.
std::string refusalOf(Job job);

/// `{"ID":1}` to `{"ID":count}`.
std::string numberedRows(size_t count);

}  // namespace epc::test
