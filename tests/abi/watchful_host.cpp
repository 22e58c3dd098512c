// Loads, runs and unloads the plugin many times, and prints what the process was like before and after, as JSON.
// usage: watchful_host PLUGIN CONFIGURATION CYCLES
#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <set>
#include <thread>

#include "one_run.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): only the main thread looks

namespace {

namespace fs = std::filesystem;

std::set<int> descriptors() {
    std::set<int> numbers;
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
        numbers.insert(std::stoi(entry.path().filename()));
    }
    std::erase_if(numbers, [](int number) { return ::fcntl(number, F_GETFD) < 0; });  // the listing's own
    return numbers;
}

long threads() {
    return std::distance(fs::directory_iterator("/proc/self/task"), {});
}

/// A name look-up's thread ends a moment after its answer.
void awaitThreads(long count) {
    for (int tries = 0; threads() > count && tries < 5000; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

std::string signalState() {
    sigset_t blocked;
    sigset_t pending;
    pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
    sigpending(&pending);
    std::string state;
    for (int number = 1; number < NSIG; ++number) {
        struct sigaction action {};
        if (sigaction(number, nullptr, &action) == 0) {
            state += std::to_string(number) + (sigismember(&blocked, number) == 1 ? " blocked" : "") +
                     (sigismember(&pending, number) == 1 ? " pending" : "") + ' ' +
                     std::to_string(reinterpret_cast<uintptr_t>(action.sa_handler)) + ';';
        }
    }
    return state;
}

void printState() {
    std::string environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        environment += *entry;
    }
    std::cout << R"({"Descriptors":")";
    std::ranges::copy(descriptors(), std::ostream_iterator<int>(std::cout, " "));
    std::cout << R"(","Threads":)" << threads() << R"(,"Signals":")" << signalState() << R"(","Locale":")"
              << std::setlocale(LC_ALL, nullptr) << ' ' << std::locale().name() << ' ' << ::uselocale(nullptr)
              << R"(","Environment":)" << std::hash<std::string>()(environment) << "}\n";
}

void printMemory() {
    std::ifstream maps("/proc/self/maps");
    std::cout << R"({"Mappings":)" << std::count(std::istreambuf_iterator<char>(maps), {}, '\n') << R"(,"HeapBytes":)"
              << ::mallinfo2().uordblks + ::mallinfo2().hblkhd << "}\n";
}

void printNewDescriptors(const std::set<int>& before) {
    int sockets = 0;
    int inheritable = 0;
    for (const int number : descriptors()) {
        if (!before.contains(number)) {
            sockets += fs::is_socket("/proc/self/fd/" + std::to_string(number)) ? 1 : 0;
            inheritable += (::fcntl(number, F_GETFD) & FD_CLOEXEC) == 0 ? 1 : 0;
        }
    }
    std::cout << R"({"Sockets":)" << sockets << R"(,"Inheritable":)" << inheritable << "}\n";
}

}  // namespace

int main(int, char** arguments) {
    std::setlocale(LC_ALL, "C.UTF-8");
    const long threadsBefore = threads();
    const std::set<int> descriptorsBefore = descriptors();
    const auto cycles = [&](int count) {
        for (int cycle = 0; cycle < count; ++cycle) {
            if (const std::string end = oneRun(arguments[1], arguments[2]);
                end.find("FinishedSuccess") == std::string::npos) {
                throw std::runtime_error(end);
            }
        }
        awaitThreads(threadsBefore);
    };

    printState();
    oneRun(arguments[1], arguments[2], [&] { printNewDescriptors(descriptorsBefore); });
    // The first cycles load code and fill OpenSSL's tables, once for the process.
    cycles(20);
    printMemory();
    cycles(std::stoi(arguments[3]));
    printMemory();
    printState();
}

// NOLINTEND(concurrency-mt-unsafe)
