// The messages of epc_configure and epc_start.
#pragma once

#include "step/endpoint_settings.hpp"

namespace epc::step {

struct Limits {
    int64_t stepBytes = 4 << 20;
    int64_t rowBytes = 64 << 20;
    int64_t depth = json::defaultMaxDepth;
    int64_t headerBytes = 256 << 10;
    int64_t responseBytes = int64_t{4} << 30;
    int64_t parsedBytes = 256 << 20;

    size_t maxDepth() const { return static_cast<size_t>(depth); }
};

struct Host {
    json::Document variables;
    double minPollInterval = 0;
    double minPollTimeout = 0;
    Limits limits;
    std::string tempDirectory = "/tmp";
    std::string baseDirectory;
    bool virtualTime = false;
};

struct Input {
    json::Document schema;
    bool textCells = false;
    std::string decimal;
    std::string dateFormat;
};

struct Configuration {
    json::Document step;
    Endpoint endpoint;
    bool bulk = false;
    Input input;
    Host host;
};

struct RunOptions {
    bool hasInput = false;
    std::string taskRunId;
    std::string operationId;
    int64_t firstRow = 1;
    json::Document parameters;
    bool spareParameters = false;
    json::Document checkpoint;
    std::string rewindTo;
    bool resumable = false;
    bool dryRun = false;
    bool rawContent = false;
};

settings::Settings declare(Limits& limits);
settings::Settings declare(Host& host);
settings::Settings declare(Input& input);
settings::Settings declare(Configuration& configuration);
settings::Settings declare(RunOptions& options);

/// Throws ErrorAt.
Configuration readConfiguration(std::string_view message);

/// Declares the options once, for any number of runs.
class RunOptionsReader {
public:
    RunOptionsReader() = default;
    RunOptionsReader(const RunOptionsReader&) = delete;

    /// The result lasts until the next call. Throws ErrorAt.
    RunOptions& read(std::string_view message);

private:
    RunOptions options_;
    const settings::Settings settings_ = declare(options_);
    json::Document message_;
};

}  // namespace epc::step
