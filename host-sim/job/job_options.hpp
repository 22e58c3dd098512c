#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "support/json.hpp"

namespace epc::sim {

/// Where the embedded platform listens, when it stands in for the agent's BaseUrl.
struct LocalBase {
    std::string url;
    std::string identity;
    /// The Auth, as JSON, for an endpoint on it that has none of its own.
    std::string auth = "null";
};

/// What to run: the flags of `host-sim run`, or one of the platform's tasks.
struct JobOptions {
    std::string stepFile;
    /// Instead of a file.
    std::string stepText;
    std::string url;
    std::optional<LocalBase> local;

    /// "-" is standard input.
    std::string input;
    std::optional<std::string> inputText;
    std::string follow;
    std::string replay;
    bool includeUnknown = false;
    std::string schema;
    std::string encoding;
    std::optional<char> delimiter;
    std::string decimal;
    std::string dateFormat;

    bool bulk = false;
    std::vector<std::pair<std::string, std::string>> parameters;
    bool spareParameters = false;
    std::string taskRunId;

    std::string output;
    std::string saveContent;
    std::string rejects;
    std::string summary;
    std::string state;
    bool restart = false;
    bool noState = false;

    bool dryRun = false;
    bool virtualTime = false;
    /// 0: one plugin run for all rows.
    unsigned perRowThreads = 0;

    bool hasInput() const { return !input.empty() || inputText || !follow.empty() || !replay.empty(); }
};

/// Who follows a job. Its functions are called one at a time.
struct Watcher {
    std::function<void(std::string_view level, std::string_view message)> log = [](auto, auto) {};
    /// With the share of the input that has been settled, if that is known.
    std::function<void(uint64_t rows, uint64_t errors, std::optional<double> share)> progress = [](auto, auto, auto) {};
    /// If set, it gets the output rows in place of standard output.
    std::function<void(std::string_view)> output;
    /// Nothing has been sent before this; from here on, the job must be stopped through `stop`.
    std::function<void()> starting = [] {};
    std::stop_token stop;
};

}  // namespace epc::sim
