#!/usr/bin/env bash
# Loads a spreadsheet's CSV, mends the row that was rejected, and sends just that one.
# shellcheck source=host-sim/examples/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

say "See what would be sent. Exit code 3 means that some rows are bad."
sim run post-orders.json --local platform --input orders.csv --schema orders.schema.json --dry-run || (($? == 3))

say "Load the file."
sim run post-orders.json --local platform --input orders.csv --schema orders.schema.json \
    --state orders.state --output posted.jsonl --rejects rejects.jsonl || (($? == 3))
cat rejects.jsonl

say "Mend the rejected row, and replay it."
sed 's/"Total":"twelve"/"Total":"12,00"/' rejects.jsonl >mended.jsonl
sim run post-orders.json --local platform --replay mended.jsonl --schema orders.schema.json

say "All three orders have arrived, once each."
sim run get-orders.json --local platform --output orders.jsonl
cat orders.jsonl
(($(wc -l <orders.jsonl) == 3))
