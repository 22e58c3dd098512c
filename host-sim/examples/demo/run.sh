#!/usr/bin/env bash
# Posts rows to the embedded platform, reads them back, and then reads only the new ones.
# shellcheck source=host-sim/examples/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"
export CUSTOMERS_TOKEN=demo-token

say "Post two rows through a template. Each answer becomes an output row."
sim run post.json --agent agent.json --local platform --input customers.jsonl

say "Read them back."
sim run get.json --agent agent.json --local platform

say "Read new data. The first time, that is everything."
sim run get-new-data.json --agent agent.json --local platform --state state.json

say "Post one more, from a spreadsheet's CSV."
sim run post.json --agent agent.json --local platform --input more-customers.csv --schema customers.schema.json --output posted.jsonl

say "Read new data again: just that one."
sim run get-new-data.json --agent agent.json --local platform --state state.json

say "And again: nothing."
sim run get-new-data.json --agent agent.json --local platform --state state.json
