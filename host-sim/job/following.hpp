// A follower's place in the files of the step that it follows.
#pragma once

#include "job/job_options.hpp"
#include "job/state.hpp"

namespace epc::sim {

/// The output of the other step that one plugin run takes.
struct FollowedFile {
    FileMark mark;
    /// As State::outputNumber.
    uint64_t number = 0;
    bool isCurrent = true;
    /// The earlier output that the follower leaves for this one, if the other step still knows it.
    FileMark left;
};

/// The oldest output with rows that `state` hasn't taken, or else the current one. Those numbered below `leastNumber`
/// count as taken. Throws Error if one that is needed is gone.
FollowedFile chooseFollowedFile(const State& state, const JobOptions& options, uint64_t leastNumber = 0);

/// Points `state` at that file, and at its place in it if it has been there before.
/// Throws Error if rows of the last file would be left behind.
void follow(State& state, const FollowedFile& next, const JobOptions& options, const Watcher& watcher);

/// The progress of a finished run that has taken just these rows.
State::Progress progressAfter(const State::Passed& passed);

}  // namespace epc::sim
