#!/usr/bin/env bash
# Starts an export on an endpoint that is bound to a task, waits for it, and downloads what it made.
# shellcheck source=host-sim/examples/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

say "Store some orders."
sim run post-orders.json --agent agent.json --local platform --input orders.jsonl --output posted.jsonl

say "Start the export, poll it until it ends, and download its file."
sim run export.json --agent agent.json --local platform --save-content download.json
cat download.json
echo
