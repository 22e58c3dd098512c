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
    return number && *number < INT64_MAX ? *number : throw Error("a row number isn't one");
}

RowSpan readRange(const json::Value& range) {
    const uint64_t first = rowNumber(range.element(0));
    const uint64_t last = rowNumber(range.element(1));
    // Row 0 stands for the bulk call of an empty input.
    return first <= last ? RowSpan{first, last + 1 - first} : throw Error("a range of rows isn't one");
}

std::string writeRanges(const RowSet& rows, const std::set<uint64_t>& seams = {}) {
    json::Array ranges;
    for (const auto& [first, end] : rows.runs()) {
        auto seam = seams.upper_bound(first);
        for (uint64_t from = first; from < end;) {
            const uint64_t to = seam != seams.end() && *seam < end ? *seam++ : end;
            ranges.raw(concat('[', std::exchange(from, to), ',', to - 1, ']'));
        }
    }
    return ranges.str();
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
    operationId_ = context.operationId();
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
    for (const json::Value& range : stored["Settled"]) {
        settled.add(readRange(range));
    }
    for (const json::Value& range : stored["Reserved"]) {
        const RowSpan rows = readRange(range);
        doubtful.add(rows);
        seams_.insert({rows.first, rows.end()});
    }
    badRow = rowNumber(stored.find("BadRow"));
    for (const json::Value& job : stored["Jobs"]) {
        const auto deadline = parseIso(job["Deadline"].text());
        if (!deadline || !deadline->hasFourDigitYear()) {
            throw Error("a job has no deadline");
        }
        jobs[rowNumber(job.find("Row"))] = {job["Values"].text(), *deadline,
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
    content.raw("Settled", writeRanges(settled))
        .raw("Reserved", writeRanges(reserved, seams_))
        .text("OperationId", operationId_)
        .raw("Jobs", jobList.str())
        .number("BadRow", badRow);
    const uint64_t first = settled.firstMissing();
    outbox.add(EPC_EVENT_CHECKPOINT, Envelope{kind, binding_}.seal(std::move(content)),
               {first, std::max(settled.end(), reserved.end()) - first});
}

}  // namespace epc::flow
