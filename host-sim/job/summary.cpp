#include "job/summary.hpp"

#include <cmath>

#include "support/json_writer.hpp"

namespace epc::sim {
namespace {

double toMilliseconds(double seconds) {
    return std::round(seconds * 1000) / 1000;
}

}  // namespace

uint64_t countIn(const json::Value& value) {
    return toNumber<uint64_t>(value.raw).value_or(0);
}

Summary Summary::ofRun(const json::Value& end) {
    const json::Value& rows = end["Rows"];
    Summary summary{end["Status"].text(),     countIn(rows["Delivered"]), countIn(rows["Rejected"]),
                    countIn(rows["Unknown"]), countIn(rows["NotSent"]),   countIn(end["Requests"])};
    if (const json::Value& error = end["Error"]; !error.isNull()) {
        summary.errorKind = error["Kind"].text();
        summary.error = error["Message"].text();
    }
    summary.isComplete = end["Complete"].isTrue();
    summary.wasStopped = end["Stopped"].isTrue();
    summary.skippedSeconds = toNumber<double>(end["SkippedSeconds"].raw).value_or(0);
    return summary;
}

Summary Summary::refusal(const std::string& cause) {
    Summary summary;
    summary.fail("FailedConnector", "setup", cause);
    return summary;
}

void Summary::goOnWith(const Summary& next) {
    delivered += next.delivered;
    rejected += next.rejected;
    unknown += next.unknown;
    notSent += next.notSent;
    requests += next.requests;
    skippedSeconds += next.skippedSeconds;
    if (wasStopped) {
        return;
    }
    isComplete = next.isComplete;
    wasStopped = next.wasStopped;
    if (next.wasStopped || status == "NothingToProcess") {
        status = next.status;
        errorKind = next.errorKind;
        error = next.error;
    } else if (next.status != status && next.status != "NothingToProcess" && !(hasFailed() && next.hasFailed())) {
        status = "FinishedWithErrors";
        errorKind.clear();
        error.clear();
    }
}

void Summary::fail(std::string_view newStatus, std::string_view kind, const std::string& cause) {
    status = newStatus;
    errorKind = kind;
    error = cause;
    isComplete = false;
    wasStopped = true;
}

ExitCode Summary::exitCode() const {
    if (status == "FailedCancelledByUser") {
        return exitCancelled;
    }
    if (hasFailed()) {
        return errorKind == "setup" && requests == 0 ? exitRefused : exitFailed;
    }
    return status == "FinishedWithErrors" ? exitWithErrors : exitSuccess;
}

std::string Summary::toJson() const {
    json::Object counts;
    counts.number("Input", rows())
        .number("Delivered", delivered)
        .number("Rejected", rejected)
        .number("Unknown", unknown)
        .number("NotSent", notSent);
    return json::Object()
        .text("Status", status)
        .object("Rows", counts)
        .number("Requests", requests)
        .raw("Error", hasFailed() ? json::Object().text("Kind", errorKind).text("Message", error).str() : "null")
        .number("Seconds", toMilliseconds(seconds))
        .number("SkippedSeconds", toMilliseconds(skippedSeconds))
        .str();
}

std::string Summary::toText() const {
    std::string text = concat(status, ": ", rows(), rows() == 1 ? " row, " : " rows, ", delivered, " delivered");
    for (const auto& [count, label] :
         {std::pair(rejected, " rejected"), std::pair(unknown, " unknown"), std::pair(notSent, " not sent")}) {
        text += count > 0 ? concat(", ", count, label) : "";
    }
    append(text, "; ", requests, requests == 1 ? " request" : " requests", " in ", toMilliseconds(seconds), " s");
    return skippedSeconds > 0 ? concat(text, ", and ", toMilliseconds(skippedSeconds), " s of waiting skipped") : text;
}

}  // namespace epc::sim
