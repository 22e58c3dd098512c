#include "host.hpp"

#include <cstdlib>

#include "endpoint_connector.hpp"

namespace epc::test {
namespace {

std::string with(const std::string& members) {
    return members.empty() ? "" : "," + members;
}

std::string startMessage(const Job& job) {
    return concat(R"({"HasInput":)", job.rows ? "true" : "false", with(job.start), '}');
}

void note(Result& result, const host::Event& event, std::string& output) {
    if (event.kind == EPC_EVENT_OUTPUT) {
        output += event.bytes();
        CHECK(event.continues() != output.ends_with('\n'));
        for (std::string_view rest = output; !event.continues() && !rest.empty();) {
            result.rows.emplace_back(takeLine(rest));
        }
        output.resize(event.continues() ? output.size() : 0);
    } else if (event.kind == EPC_EVENT_REJECT) {
        const json::Document reject(event.bytes());
        result.rejects.push_back({event.first_row, event.row_count, reject["Outcome"].text(),
                                  reject["Error"]["Kind"].text(), reject["Error"]["Message"].text(),
                                  std::string(event.bytes())});
    } else if (event.kind == EPC_EVENT_LOG) {
        const json::Document log(event.bytes());
        result.log += log["Message"].isString() ? log["Message"].text() + '\n' : "";
    } else if (event.kind == EPC_EVENT_CHECKPOINT) {
        result.checkpoints.emplace_back(event.bytes());
    } else if (event.kind == EPC_EVENT_END) {
        result.end.parse(event.bytes());
    }
    result.everything += event.bytes();
}

}  // namespace

const host::Library& library() {
    const char* other = std::getenv("EPC_PLUGIN");  // NOLINT(concurrency-mt-unsafe): no test changes the environment
    static const host::Library loaded(other != nullptr ? other : EPC_BUILT_PLUGIN);
    return loaded;
}

std::string Job::configuration() const {
    return concat(R"({"Step":{)", step, R"(},"Endpoint":{"Url":)", json::quote(url.empty() ? deadUrl() : url),
                  with(endpoint), R"(},"Bulk":)", bulk ? "true" : "false", R"(,"Input":{)", input,
                  R"(},"Host":{"VirtualTime":)", virtualTime ? "true" : "false", with(host), "}}");
}

std::string Result::counts() const {
    const json::Value& all = end["Rows"];
    return concat(all["Delivered"].raw, '/', all["Rejected"].raw, '/', all["Unknown"].raw, '/', all["NotSent"].raw);
}

Lines Result::column(std::string_view name) const {
    Lines cells;
    for (const std::string& row : rows) {
        cells.push_back(json::Document(row, SIZE_MAX)[name].text());
    }
    return cells;
}

Handle::Handle(const Job& job) : connector_(std::make_unique<host::Connector>(library())) {
    connector_->configure(job.configuration());
}

Handle::~Handle() = default;

Result Handle::run(const Job& job) {
    const uint64_t run = connector_->start(startMessage(job));
    if (job.rows) {
        connector_->feed(*job.rows, EPC_INPUT_END);
    }
    Result result;
    std::string output;
    while (result.end->isNull()) {
        const host::Event event = connector_->next(20);
        note(result, event, output);
        if (event.kind == EPC_EVENT_ASK) {
            const auto secret = job.secrets.find(json::Document(event.bytes())["Name"].text());
            secret != job.secrets.end() ? connector_->answer(event.id, secret->second)
                                        : connector_->decline(event.id, "the test has none");
        }
        if (job.onEvent) {
            job.onEvent(event, [&] { connector_->cancel(run); });
        }
    }
    return result;
}

Result run(const Job& job) {
    return Handle(job).run(job);
}

std::string refusalOf(Job job) try {
    job.virtualTime = false;
    Handle(job).connector().start(startMessage(job));
    return "accepted";
} catch (const host::CallFailed& failure) {
    CHECK(failure.status == EPC_REFUSED);
    return json::Document(failure.what())["Message"].text();
}

std::string numberedRows(size_t count) {
    std::string rows;
    for (size_t id = 1; id <= count; ++id) {
        append(rows, R"({"ID":)", id, "}\n");
    }
    return rows;
}

}  // namespace epc::test
