#include "flow/records.hpp"

#include "support/json_slicer.hpp"

namespace epc::flow {
namespace {

/// `depth` is how many brackets stand around a record. Returns false, with nothing written, if the body is invalid or
/// has no such array; parsing it whole then names the cause.
bool writeSliceBySlice(const step::CallPlan& plan, Answer& answer, size_t depth, Output& out) try {
    Output staged(out.tempDirectory());
    json::Document document;
    std::vector<const json::Value*> matches;
    bool hasEnded = false;
    for (json::Slicer slice(answer.textToParse(), depth); slice.next();) {
        plan.recordsPath.select(document.parse(slice.wrapped(), answer.maxDepth()), matches);
        if (matches.empty() || hasEnded) {
            continue;
        }
        if (!matches.front()->isArray()) {
            return false;
        }
        for (const json::Value& record : *matches.front()) {
            writeRecord(record, staged);
        }
        hasEnded = !slice.goesOn(*matches.front());
    }
    out.add(staged);
    return hasEnded;
} catch (const SyntaxError&) {
    return false;
}

}  // namespace

const json::Value& recordsOf(const step::CallPlan& plan, Answer& answer) {
    const json::Value& body = answer.payloadJson();
    if (trim(answer.payload()).empty()) {
        return body;
    }
    std::vector<const json::Value*> matches;
    plan.recordsPath.select(body, matches);
    if (matches.size() == 1 && matches.front()->isArray()) {
        return *matches.front();
    }
    throw Error(concat("RecordsPath ", plan.step.recordsPath, " must find one array, but finds ",
                       matches.empty()       ? "nothing"
                       : matches.size() == 1 ? std::string(describe(matches.front()->type))
                                             : concat(matches.size(), " values")));
}

void writeRecord(const json::Value& record, Output& out) {
    json::appendOnOneLine(out.text, record.raw);
    out.text += '\n';
    out.spill();
}

void writeRecords(const step::CallPlan& plan, Answer& answer, Output& out) {
    // Slices keep the names around a value, but not its index.
    const std::optional<size_t> names = plan.recordsPath.countIfOnlyNames();
    if (names && answer.isLong() && !answer.isParsed() && writeSliceBySlice(plan, answer, *names + 1, out)) {
        return;
    }
    for (const json::Value& record : recordsOf(plan, answer)) {
        writeRecord(record, out);
    }
}

}  // namespace epc::flow
