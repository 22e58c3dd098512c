#include "flow/load/ledger.hpp"

#include <utility>

#include "flow/checkpoint_envelope.hpp"

namespace epc::flow {
namespace {

constexpr std::string_view kind = "load";

/// Binds what decides which request a row becomes. Timeouts, retries and concurrency may change between runs.
std::string bindingOf(const Context& context) {
    const step::Configuration& configuration = context.session.configuration;
    const step::Step& step = context.plan().step();
    std::string rest = concat(static_cast<int>(step.requestType), ',', configuration.bulk ? "bulk," : "rows,",
                              step.wrapSingleRow ? "list," : "bare,",
                              static_cast<int>(step.dataContentType.value_or(configuration.endpoint.contentType)), ',',
                              step.batch ? step.batch->maxRows.value_or(0) : 0, ',',
                              step.batch ? step.batch->maxBytes.value_or(0) : 0);
    for (const step::Pair& pair : step.queryParams) {
        append(rest, ',', json::quote(pair.key), json::quote(pair.value->text()));
    }
    for (const std::string_view name : context.plan().parameters.names()) {
        const json::Value* value = context.parameters.find(name);
        append(rest, ',', json::quote(name), value != nullptr ? value->raw : "");
    }
    std::string workflow;
    json::appendOnOneLine(workflow, configuration.step["Workflow"].raw);
    // A resent row is only harmless with the key that it had.
    return flow::bindingOf({context.identityOf(context.session.endpoint), step.path, step.data.value_or("${input}"),
                            step.rowTemplate.value_or(""), step.xmlHeader, step.xmlFooter,
                            toLower(step.idempotencyHeader), workflow, rest});
}

uint64_t rowNumber(const json::Value* value) {
    const auto number = value != nullptr ? toNumber<uint64_t>(value->raw) : std::nullopt;
    return number ? *number : throw Error("a row number isn't one");
}

RowSet readRows(const json::Value& runs) {
    RowSet rows;
    for (const json::Value& run : runs) {
        const uint64_t first = rowNumber(run.element(0));
        rows.add({first, rowNumber(run.element(1)) + 1 - first});
    }
    return rows;
}

std::string writeRows(const RowSet& rows) {
    json::Array runs;
    for (const auto& [first, end] : rows.runs()) {
        runs.raw(concat('[', first, ',', end - 1, ']'));
    }
    return runs.str();
}

}  // namespace

Ledger::Ledger(const Context& context) {
    const json::Value& stored = *context.options.checkpoint;
    if (context.plan().step().requestType == step::RequestType::getNewData) {
        return;
    }
    if (!context.options.resumable) {
        if (!stored.isNull()) {
            throw ErrorAt("Checkpoint", "is only for getnewdata, or with Resumable");
        }
        return;
    }
    binding_ = bindingOf(context);
    if (stored.isNull()) {
        settled.add({1, static_cast<uint64_t>(context.options.firstRow) - 1});
        return;
    }
    if (stored.find("LastRead") != nullptr) {
        throw ErrorAt("Checkpoint", "is that of getnewdata, not of a load");
    }
    if (!Envelope{kind, binding_}.matches(stored)) {
        throw ForeignCheckpoint("was made for a load with another endpoint, template, parameters or batching");
    }
    try {
        read(stored);
    } catch (const Error& error) {
        refuseDamagedCheckpoint(error.what());
    }
    if (std::cmp_greater(context.options.firstRow, settled.firstMissing())) {
        throw ErrorAt("FirstRow",
                      concat("must be at most ", settled.firstMissing(), ", which the checkpoint still needs"));
    }
}

void Ledger::read(const json::Value& stored) {
    settled = readRows(stored["Settled"]);
    doubtful = readRows(stored["Reserved"]);
    badRow = rowNumber(stored.find("BadRow"));
    for (const json::Value& job : stored["Jobs"]) {
        const auto deadline = parseIso(job["Deadline"].text());
        jobs[rowNumber(job.find("Row"))] = {job["Values"].text(),
                                            deadline ? *deadline : throw Error("a job has no deadline"),
                                            static_cast<int64_t>(rowNumber(job.find("Polls")))};
    }
}

void Ledger::publish(Outbox& outbox, RowSet reserved) const {
    for (const auto& [first, end] : doubtful.runs()) {
        reserved.add({first, end - first});
    }
    json::Array jobList;
    for (const auto& [row, job] : jobs) {
        // The values are text here, so that no host's JSON library rewrites their numbers.
        jobList.raw(json::Object()
                        .number("Row", row)
                        .text("Values", job.values)
                        .text("Deadline", formatIso(job.deadline))
                        .number("Polls", job.polls)
                        .str());
    }
    json::Object content;
    content.raw("Settled", writeRows(settled))
        .raw("Reserved", writeRows(reserved))
        .raw("Jobs", jobList.str())
        .number("BadRow", badRow);
    const uint64_t first = settled.firstMissing();
    outbox.add(EPC_EVENT_CHECKPOINT, Envelope{kind, binding_}.seal(std::move(content)),
               {first, std::max(settled.end(), reserved.end()) - first});
}

}  // namespace epc::flow
