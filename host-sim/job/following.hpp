// A follower's way through the files of the step that it follows.
#pragma once

#include "job/job_options.hpp"
#include "job/state.hpp"

namespace epc::sim {

/// What one plugin run of a follower takes.
struct FollowedFile {
    std::string outputId;
    /// Its path is from the working directory.
    FileMark mark;
    /// The other step has gone on to another file since.
    bool isFormer = false;
    /// --restart was needed to pass over lost rows, so it doesn't also mean "start over".
    bool usedRestart = false;
};

/// Points `state` at the oldest output with rows that it hasn't taken, or else at the current one, and at its place
/// there. Throws Error if that would leave rows behind.
FollowedFile follow(State& state, const JobOptions& options, const Watcher& watcher);

/// Notes that a finished run has taken the followed file as far as it was read.
void noteTaken(State& state, const File& file, uint64_t rows);

}  // namespace epc::sim
