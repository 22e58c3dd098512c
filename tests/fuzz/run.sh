#!/usr/bin/env bash
# Builds the fuzz targets with clang, and runs each for a time. See README.md.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

if [[ ! ${1:-} =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: tests/fuzz/run.sh SECONDS [TARGET...]" >&2
    exit 2
fi
seconds=$1
shift
(($# > 0)) || set -- checkpoints expressions readers responses templates

build=build/fuzz
flags="-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=undefined"
flags+=" -fno-sanitize=function" # with that check, clang 14 can't compile a coroutine
CC=clang CXX=clang++ cmake -S . -B $build -G Ninja --log-level=WARNING -DEPC_FUZZ=ON -DCMAKE_BUILD_TYPE=Fuzz \
    -DCMAKE_CXX_FLAGS="$flags -D_GLIBCXX_ASSERTIONS"
ninja -C $build -j "$(nproc)" "${@/#/fuzz_}"

status=0
for target; do
    work=$build/runs/$target
    mkdir -p "$work/corpus"
    number=0
    while IFS= read -r seed; do
        number=$((number + 1))
        printf '%b' "$seed" >"$work/corpus/seed-$number"
    done <"tests/fuzz/seeds/$target.txt"

    echo "$target: $seconds s; the log is $work/log"
    if "$build/bin/fuzz_$target" -max_total_time="$seconds" -max_len=4096 -timeout=25 -print_final_stats=1 \
        -dict="tests/fuzz/dictionaries/$target.txt" -artifact_prefix="$work/" "$work/corpus" 2>"$work/log"; then
        grep '^Done' "$work/log"
    else
        grep -aEv '^(#[0-9]|\s*NEW_FUNC)' "$work/log"
        status=1
    fi
done
exit $status
