#!/usr/bin/env bash
# Reads the platform's list of tasks, two to a page.
# shellcheck source=host-sim/examples/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

say "Queue five tasks, so that there is something to list."
sim run invoke.json --agent agent.json --local platform --input days.jsonl --output invoked.jsonl

say "List them. Each page is an output row, and the first one that isn't full is the last."
sim run list.json --agent agent.json --local platform
