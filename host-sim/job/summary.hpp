#pragma once

#include <string>

#include "support/json.hpp"

namespace epc::sim {

enum ExitCode {
    exitSuccess = 0,
    exitFailed = 1,
    exitRefused = 2,
    exitWithErrors = 3,
    exitStateInUse = 75,
    exitCancelled = 130
};

/// How a job ended.
struct Summary {
    /// From the plugin's END event.
    static Summary ofRun(const json::Value& end);
    /// For a job that never began.
    static Summary refusal(const std::string& cause);

    /// Adds the run that came next, and gives the status that one run over the rows of both would have.
    void goOnWith(const Summary& next);
    /// Turns the job into one that was stopped by this error.
    void fail(std::string_view newStatus, std::string_view kind, const std::string& cause);

    bool hasFailed() const { return status.starts_with("Failed"); }
    uint64_t rows() const { return delivered + rejected + unknown + notSent; }
    ExitCode exitCode() const;
    std::string toJson() const;
    /// One line for people.
    std::string toText() const;

    std::string status = "NothingToProcess";
    uint64_t delivered = 0;
    uint64_t rejected = 0;
    uint64_t unknown = 0;
    uint64_t notSent = 0;
    uint64_t requests = 0;
    std::string errorKind;
    std::string error;
    bool isComplete = false;
    /// A job that wasn't has failed only if it had errors and delivered nothing.
    bool wasStopped = false;
    double seconds = 0;
    double skippedSeconds = 0;
};

/// A whole number's value; 0 for anything else.
uint64_t countIn(const json::Value& value);

}  // namespace epc::sim
