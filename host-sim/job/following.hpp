// A follower's place in the files of the step that it follows.
#pragma once

#include "job/job_options.hpp"
#include "job/state.hpp"

namespace epc::sim {

/// Points `state` at the file that the other step writes now, and at its place in it if it has been there before.
/// Throws Error if rows of the last file would be left behind.
void followCurrentFile(State& state, const JobOptions& options, const Watcher& watcher);

/// The progress of a finished run that has taken just these rows.
State::Progress progressAfter(const State::Passed& passed);

}  // namespace epc::sim
