#include "agent/script.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <system_error>

#include "agent/environment.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace epc::sim {
namespace {

constexpr uint64_t longestOutput = 256 << 20;

/// Starts the script in a process group of its own, so that its children can be ended with it.
pid_t spawn(const Script& script, const File (&streams)[3]) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; ++stream) {
        posix_spawn_file_actions_adddup2(&actions, streams[stream].descriptor(), stream);
    }
    if (!script.folder.empty()) {
        posix_spawn_file_actions_addchdir_np(&actions, script.folder.c_str());
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

    std::vector<char*> arguments(script.command.size() + 1);
    std::transform(script.command.begin(), script.command.end(), arguments.begin(),
                   [](const std::string& word) { return const_cast<char*>(word.c_str()); });
    pid_t child = 0;
    const int result = posix_spawnp(&child, arguments.front(), &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (result != 0) {
        throw Error(concat("can't start ", script.command.front(), ": ", std::generic_category().message(result)));
    }
    return child;
}

std::string tailOf(const File& file, uint64_t most) {
    std::string text(std::min(file.size(), most), '\0');
    file.readAt(file.size() - text.size(), text.data(), text.size());
    return text;
}

/// The plugin would refuse it too, but can't show what the script wrote to standard error.
std::string faultInOutput(std::string_view output) try {
    json::validate(output, SIZE_MAX);
    return "";
} catch (const SyntaxError&) {
    return concat("its output isn't JSON: \"", excerpt(trim(output)), '"');
}

/// Returns why the script must be killed; nothing if it has exited.
std::string supervise(pid_t child, const Script& script, const File (&streams)[3], const std::stop_token& stop) {
    constexpr int tickMs = 10;
    // Readable once the child has exited. Where the kernel has none, poll() just sleeps for a tick.
    pollfd exit{static_cast<int>(::syscall(SYS_pidfd_open, child, 0)), POLLIN};
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(script.timeout);
    std::string cause;
    for (siginfo_t state{}; cause.empty() && state.si_pid == 0;) {
        ::poll(&exit, 1, tickMs);
        if (::waitid(P_PID, static_cast<id_t>(child), &state, WEXITED | WNOHANG | WNOWAIT) != 0) {
            cause = "it can't be waited for";
        } else if (streams[1].size() > longestOutput || streams[2].size() > longestOutput) {
            cause = concat("it wrote more than ", longestOutput, " bytes");
        } else if (state.si_pid == 0 && (stop.stop_requested() || std::chrono::steady_clock::now() > deadline)) {
            cause = stop.stop_requested() ? "it was cancelled" : concat("it timed out after ", script.timeout, " s");
        }
    }
    ::close(exit.fd);
    return cause;
}

}  // namespace

// Files stand in for pipes, so that no size of input or output can deadlock.
std::string Script::run(const std::stop_token& stop) const {
    File streams[3] = {File::temporary(tempDirectory()), File::temporary(tempDirectory()),
                       File::temporary(tempDirectory())};
    streams[0].write(input + '\n');
    streams[0].seek(0);
    const pid_t child = spawn(*this, streams);
    std::string cause = supervise(child, *this, streams, stop);
    if (!cause.empty()) {
        ::kill(-child, SIGKILL);
    }
    int status = 0;
    ::waitpid(child, &status, 0);
    if (cause.empty() && status != 0) {
        cause = WIFEXITED(status) ? concat("it exited with ", WEXITSTATUS(status))
                                  : concat("signal ", WTERMSIG(status), " ended it");
    }
    std::string output;
    if (cause.empty()) {
        output = withoutBom(tailOf(streams[1], longestOutput));
        cause = faultInOutput(output);
    }
    if (!cause.empty()) {
        constexpr size_t shown = 2000;
        const std::string errors = excerpt(trim(tailOf(streams[2], shown)), shown);
        throw Error(concat(cause, errors.empty() ? "" : "; standard error: ", errors));
    }
    return output;
}

}  // namespace epc::sim
