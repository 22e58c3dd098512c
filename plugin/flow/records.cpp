#include "flow/records.hpp"

#include "support/json_slicer.hpp"

namespace epc::flow {
namespace {

using Names = std::vector<std::string_view>;

/// The value at the end of the names, or else the last one on the way there.
std::pair<const json::Value*, bool> descend(const json::Value& root, const Names& names) {
    const json::Value* value = &root;
    for (const std::string_view name : names) {
        const json::Value* member = value->find(name);
        if (member == nullptr) {
            return {value, false};
        }
        value = member;
    }
    return {value, true};
}

/// `begun` is the start of a record that earlier slices held.
void writeSlice(const json::Slicer& slice, const json::Value& records, std::string& begun, Output& out) {
    for (const json::Value& record : records) {
        if (slice.goesOn(record)) {
            append(begun, slice.partOf(record), ',');
        } else {
            writeRecord(begun.empty() ? record.raw : std::string_view(begun += slice.partOf(record)), out);
            begun.clear();
        }
    }
}

/// Returns false, with nothing written, if the body is invalid or has no such array; parsing it whole then names the
/// cause.
bool writeSliceBySlice(const Names& names, Answer& answer, Output& out) try {
    Output staged(out.tempDirectory());
    json::Document document;
    std::string begun;
    bool hasEnded = false;
    for (json::Slicer slice(answer.textToParse(), answer.maxDepth()); slice.next();) {
        const auto [value, isFound] = descend(document.parse(slice.wrapped(), answer.maxDepth()), names);
        if (hasEnded) {
            continue;
        }
        // Of members with one name only the first counts, so the search ends with it.
        hasEnded = !slice.goesOn(*value);
        if (isFound ? !value->isArray() : hasEnded) {
            return false;
        }
        if (isFound) {
            writeSlice(slice, *value, begun, staged);
        }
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

void writeRecord(std::string_view record, Output& out) {
    json::appendOnOneLine(out.text, record);
    out.text += '\n';
    out.spill();
}

void writeRecords(const step::CallPlan& plan, Answer& answer, Output& out) {
    // Slices keep the names around a value, but not its index.
    const std::optional<Names> names =
        answer.isLong() && !answer.isParsed() ? plan.recordsPath.namesIfOnlyNames() : std::nullopt;
    if (names && writeSliceBySlice(*names, answer, out)) {
        return;
    }
    for (const json::Value& record : recordsOf(plan, answer)) {
        writeRecord(record.raw, out);
    }
}

}  // namespace epc::flow
