# Sourced by each example's run.sh. It moves to a throw-away copy of the example's folder.
# shellcheck shell=bash
set -euo pipefail

example=$(cd "$(dirname "${BASH_SOURCE[1]}")" && pwd)
# host-sim comes from PATH, or else from the source tree's build folder or the unpacked package.
PATH=$PATH:$example/../../../build/bin:$example/../../../../../bin
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$example/." "$scratch"
cd "$scratch"

say() {
    printf '\n# %s\n' "$*"
}

# Shows a host-sim command, and runs it.
sim() {
    echo "\$ host-sim $*"
    host-sim "$@"
}
