#!/usr/bin/env bash
# Installs what is missing, builds, and runs the demo, the tests or the benchmark, or makes the packages.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${EPC_BUILD:-$root/build}
# shellcheck source=packaging/dependencies.sh
source "$root/packaging/dependencies.sh"

# Arguments go to CMake.
compile() {
    local generator=(-G Ninja)
    [[ ! -f $build/CMakeCache.txt ]] || generator=()
    cmake -S "$root" -B "$build" "${generator[@]}" "$@" >/dev/null
    cmake --build "$build" --parallel "$(nproc)"
}

case ${1:-} in
build)
    install_missing "${build_packages[@]}"
    compile -DEPC_TESTS=OFF
    ;;
demo)
    install_missing "${build_packages[@]}"
    compile -DEPC_TESTS=OFF
    PATH=$build/bin:$PATH "$root/host-sim/examples/demo/run.sh"
    ;;
test)
    install_missing "${build_packages[@]}" "${test_packages[@]}"
    compile -DEPC_TESTS=ON
    ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure "${@:2}"
    ;;
package)
    install_missing "${build_packages[@]}" "${packaging_packages[@]}"
    compile -DEPC_TESTS=OFF
    cpack --config "$build/CPackConfig.cmake"
    ;;
bench)
    install_missing "${build_packages[@]}" "${bench_packages[@]}"
    command -v npm >/dev/null || install_missing nodejs npm
    compile -DEPC_TESTS=OFF -DEPC_BENCH=ON
    EPC_BUILD=$build /usr/bin/python3 -B "$root/tests/bench/bench.py" "${@:2}"
    ;;
*)
    echo "usage: $0 demo|test|build|package|bench" >&2
    exit 2
    ;;
esac
