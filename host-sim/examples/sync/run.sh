#!/usr/bin/env bash
# Copies each new order to another endpoint, once. The two commands of `tick` are what cron would run.
# shellcheck source=host-sim/examples/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

tick() {
    sim run read.json --local platform --state read.state --output orders.jsonl
    sim run write.json --local platform --follow read.state --state write.state --output sent.jsonl --rejects rejects.jsonl
}

say "The shop takes two orders, and the first tick copies them."
sim run place-orders.json --local platform --input monday.jsonl --output placed.jsonl
tick

say "One more order: the next tick copies just that one."
sim run place-orders.json --local platform --input tuesday.jsonl --output placed.jsonl
tick

say "Nothing new: nothing is sent."
tick

say "Each order has one invoice."
sim run list-invoices.json --local platform --output invoices.jsonl
cat invoices.jsonl
test "$(grep -o '"Order":[0-9]*' invoices.jsonl | sort | tr -dc '0-9')" = 100110021003
