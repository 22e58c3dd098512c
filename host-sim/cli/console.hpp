#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>

namespace epc::sim {

/// Standard error: messages, and on a terminal a progress bar below them. Any thread may use it.
class Console {
public:
    Console();

    /// A run shows only its first warnings and rejects, since there may be one for each row.
    void log(std::string_view level, std::string_view message);
    void progress(uint64_t rows, uint64_t errors, std::optional<double> share);
    /// Ends the progress bar, and prints a line as it is.
    void print(std::string_view line);
    void showEverything() { mostShown_ = UINT64_MAX; }

private:
    void write(std::string_view line);

    const bool isTerminal_;
    const std::chrono::steady_clock::time_point startedAt_ = std::chrono::steady_clock::now();
    std::mutex mutex_;
    double drawnAt_ = 0;
    bool showsBar_ = false;
    uint64_t shown_ = 0;
    uint64_t mostShown_ = 100;
};

}  // namespace epc::sim
