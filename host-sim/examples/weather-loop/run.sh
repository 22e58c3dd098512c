#!/usr/bin/env bash
# A workflow of scripts: a set-up, a DO_WHILE that takes readings, and a wrap-up.
# shellcheck source=host-sim/examples/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

say "The loop's body runs maxPolls times: 3 by default."
sim run weather.json --agent agent.json --local platform

say "A parameter overrides that."
sim run weather.json --agent agent.json --local platform --param maxPolls=5
