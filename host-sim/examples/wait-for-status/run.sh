#!/usr/bin/env bash
# A workflow that starts a task, and asks for its status in a loop until it has ended.
# shellcheck source=host-sim/examples/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

say "The task posts three readings, slowly. The loop's output has each answer that it got meanwhile."
sim run wait.json --agent agent.json --local platform
