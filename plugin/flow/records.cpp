#include "flow/records.hpp"

namespace epc::flow {
namespace {

using Matches = std::vector<const json::Value*>;

const json::Value& onlyArray(const step::CallPlan& plan, const Matches& matches) {
    if (matches.size() == 1 && matches.front()->isArray()) {
        return *matches.front();
    }
    throw Error(concat("RecordsPath ", plan.step.recordsPath, " must find one array, but finds ",
                       matches.empty()       ? "nothing"
                       : matches.size() == 1 ? std::string(describe(matches.front()->type))
                                             : concat(matches.size(), " values")));
}

/// `depth` is how many brackets stand around a record.
void writeSliceBySlice(const step::CallPlan& plan, Answer& answer, size_t depth, Output& out) {
    enum class Seen { blank, noRecords, someRecords, allRecords } seen = Seen::blank;
    // A later slice may turn out invalid.
    Output staged(out.tempDirectory());
    json::Document document;
    Matches matches;
    answer.forEachSlice(depth, [&](const json::Slicer& slice, size_t maxDepth) {
        plan.recordsPath.select(document.parse(slice.wrapped(), maxDepth), matches);
        seen = std::max(seen, Seen::noRecords);
        if (!matches.empty() && seen != Seen::allRecords) {
            const json::Value& records = onlyArray(plan, matches);
            for (const json::Value& record : records) {
                writeRecord(record, staged);
            }
            seen = slice.goesOn(records) ? Seen::someRecords : Seen::allRecords;
        }
    });
    if (seen == Seen::noRecords) {
        onlyArray(plan, {});
    }
    out.add(staged);
}

}  // namespace

const json::Value& recordsOf(const step::CallPlan& plan, Answer& answer) {
    const json::Value& body = answer.payloadJson();
    if (trim(answer.payload()).empty()) {
        return body;
    }
    Matches matches;
    plan.recordsPath.select(body, matches);
    return onlyArray(plan, matches);
}

void writeRecord(const json::Value& record, Output& out) {
    json::appendOnOneLine(out.text, record.raw);
    out.text += '\n';
    out.spill();
}

void writeRecords(const step::CallPlan& plan, Answer& answer, Output& out) {
    // Slices keep the names around a value, but not its index.
    if (const auto names = plan.recordsPath.countIfOnlyNames(); names && answer.isLong() && !answer.isParsed()) {
        return writeSliceBySlice(plan, answer, *names + 1, out);
    }
    for (const json::Value& record : recordsOf(plan, answer)) {
        writeRecord(record, out);
    }
}

}  // namespace epc::flow
