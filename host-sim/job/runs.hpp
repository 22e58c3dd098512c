// The two ways to drive the plugin through a job. Both throw only before anything is sent.
#pragma once

#include "job/configuration.hpp"
#include "job/summary.hpp"

namespace epc::sim {

/// One plugin run for all rows.
Summary runOnce(JobSetup& setup, const Watcher& watcher);

/// One plugin run for each row, on several threads, as the vendor's agent does.
Summary runPerRow(JobSetup& setup, const Watcher& watcher);

}  // namespace epc::sim
