# The Debian 12 packages that each job needs. Source this file.
# shellcheck shell=bash disable=SC2034

build_packages=(g++ cmake ninja-build pkg-config libboost-dev libcsv-dev libexpat1-dev libhowardhinnant-date-dev
    liblz4-dev libpoco-dev libpugixml-dev libre2-dev libsimdjson-dev libsqlite3-dev libssl-dev liburiparser-dev
    zlib1g-dev)
packaging_packages=(dpkg-dev file)
test_packages=("${packaging_packages[@]}" abigail-tools catch2 curl libcjson-dev libmono-system-json4.0-cil
    librapidcheck-dev mono-mcs mono-runtime nginx-light openssl python3-httpbin python3-jsonschema python3-pytest time
    tinyproxy-bin)
bench_packages=(curl libcjson-dev libcurl4-openssl-dev nginx-light openssl python3 time wrk)

install_missing() {
    if ! command -v apt-get >/dev/null; then
        echo "This isn't Debian. Make sure that you have what these Debian 12 packages hold: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "Have root run this first: apt-get update && apt-get install ${missing[*]}" >&2
            exit 1
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
