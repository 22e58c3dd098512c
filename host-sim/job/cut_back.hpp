#pragma once

#include "job/configuration.hpp"
#include "job/state.hpp"

namespace epc::sim {

/// Cuts the result files back to what `state` covers, and makes its output a former one unless the run goes on there.
/// Throws Error if a file that is still in use is shorter or was replaced.
void cutBack(State& state, const JobSetup& setup, const Watcher& watcher);

}  // namespace epc::sim
