#include "flow/new_data/page.hpp"

#include <algorithm>

#include "flow/records.hpp"

namespace epc::flow {
namespace {

constexpr double secondsPerDay = 86'400;

const json::Value& scalarAt(const expression::JsonPath& path, const json::Value& record, std::string_view setting,
                            std::string_view source, std::vector<const json::Value*>& matches) {
    path.select(record, matches);
    if (matches.size() != 1 || !(matches.front()->isString() || matches.front()->isNumber()) ||
        matches.front()->raw == "\"\"") {
        throw Error(concat("has no single text or number at ", source, " (NewData.", setting, ')'));
    }
    return *matches.front();
}

}  // namespace

void Page::read(const step::CallPlan& plan, Answer& answer, const std::optional<Instant>& since, Notation& notation) {
    const step::NewData& settings = plan.step.newData;
    const json::Value& list = recordsOf(plan, answer);
    if (!list.isArray() && answer.status() != 204) {
        throw Error("the body is empty, not a list of records");
    }
    serverTime = answer.response.date().value_or(Instant::now());
    entries.clear();
    Sha256 hasher;
    std::vector<const json::Value*> matches;
    std::string scratch;
    Notation seen = notation;
    for (const json::Value& value : list) {
        try {
            const json::Value& id = scalarAt(plan.idPath, value, "IdPath", settings.idPath, matches);
            const json::Value& stamp =
                scalarAt(plan.timestampPath, value, "TimestampPath", settings.timestampPath, matches);
            const std::optional<Instant> time = seen.read(stamp.text(scratch));
            const auto refuse = [&](std::string_view cause) {
                throw Error(concat("has the timestamp ", excerpt(answer.mask(stamp.raw)), ", ", cause));
            };
            if (!time) {
                refuse("which is neither ISO 8601 nor an epoch");
            }
            if (!entries.empty() && *time < entries.back().record.time) {
                refuse("older than the record before it; records must come oldest first");
            }
            // A server may cut `since` to whole seconds.
            if (since && since->secondsAfter(*time) >= 1) {
                refuse(concat("but ", settings.sinceParam, " was ", notation.write(*since),
                              ": the server ignores it (NewData.SinceParam)"));
            }
            if (time->secondsAfter(serverTime) > secondsPerDay) {
                refuse(concat("more than a day past the server's time, ", formatIso(serverTime)));
            }
            entries.push_back({Window::recordOf(*time, id.text(scratch), hasher), &id, &value});
        } catch (const Error& error) {
            throw Error(concat("record ", entries.size() + 1, ' ', error.what()));
        }
    }
    notation = seen;
}

std::vector<Window::Record> Page::records() const {
    std::vector<Window::Record> sorted;
    sorted.reserve(entries.size());
    for (const Entry& entry : entries) {
        sorted.push_back(entry.record);
    }
    std::sort(sorted.begin(), sorted.end());
    return sorted;
}

}  // namespace epc::flow
