#!/usr/bin/env bash
# Invokes a load operation in XML, polls getTaskStatus until it ends, and reads what it loaded.
# shellcheck source=host-sim/examples/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

say "Invoke the load with a parameter, and wait for it. The output row is the last status."
sim run invoke-and-wait.json --agent agent.json --local platform --param suffix=20260812

say "The load was a run of load-customers.json. These are its records."
sim run get-customers.json --agent agent.json --local platform
