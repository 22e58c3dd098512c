#include "cli/console.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <utility>

#include "support/text.hpp"

namespace epc::sim {
namespace {

constexpr std::string_view clearLine = "\r\x1B[K";

std::string clockTime(double seconds) {
    const int64_t whole = std::llround(seconds);
    const auto twoDigits = [](int64_t number) { return concat(number < 10 ? "0" : "", number); };
    return concat(whole / 3600, ':', twoDigits(whole / 60 % 60), ':', twoDigits(whole % 60));
}

}  // namespace

Console::Console() : isTerminal_(::isatty(STDERR_FILENO) == 1) {}

void Console::write(std::string_view line) {
    std::cerr << concat(std::exchange(showsBar_, false) ? clearLine : "", line, '\n');
}

void Console::log(std::string_view level, std::string_view message) {
    const std::lock_guard lock(mutex_);
    if (++shown_ <= mostShown_) {
        write(level == "reject" || level == "info" ? std::string(message) : concat(level, ": ", message));
    } else if (shown_ == mostShown_ + 1) {
        write("further messages aren't shown; --rejects keeps every row's error");
    }
}

void Console::print(std::string_view line) {
    const std::lock_guard lock(mutex_);
    write(line);
}

void Console::progress(uint64_t rows, uint64_t errors, std::optional<double> share) {
    constexpr size_t width = 24;
    const std::lock_guard lock(mutex_);
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - startedAt_).count();
    if (!isTerminal_ || seconds - drawnAt_ < 0.1) {
        return;
    }
    drawnAt_ = seconds;
    const double done = std::clamp(share.value_or(0), 0.0, 1.0);
    const auto filled = static_cast<size_t>(done * width);
    std::cerr << concat(clearLine,
                        share ? concat('[', std::string(filled, '#'), std::string(width - filled, '.'), "] ") : "",
                        rows, " rows, ", std::llround(static_cast<double>(rows) / seconds), "/s, ",
                        done > 0 ? clockTime(seconds * (1 - done) / done) + " left, " : "", errors, " errors");
    showsBar_ = true;
}

}  // namespace epc::sim
