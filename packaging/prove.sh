#!/usr/bin/env bash
# Slow proofs that the project works away from a developer's machine. README.md says what each one does.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${EPC_BUILD:-$root/build}
# shellcheck source=packaging/dependencies.sh
source "$root/packaging/dependencies.sh"

suite=bookworm
proof=${1:-}
mirror=${2:-}
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
system=$scratch/system

say() {
    printf '\n# %s\n' "$*"
}

fail() {
    echo "$*" >&2
    exit 2
}

make_bare_system() {
    ((EUID == 0)) || fail "debootstrap and chroot need root."
    install_missing debootstrap
    if [[ -z $mirror ]]; then
        # shellcheck disable=SC2016
        mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $suite" | sed -n 1p)
        [[ -n $mirror ]] || fail "apt knows no mirror of Debian 12 here. Run apt-get update, or name one."
    fi
    say "Making a bare Debian 12 system from $mirror"
    debootstrap --variant=minbase "$suite" "$system" "$mirror" >"$scratch/log" || fail "$(tail "$scratch/log")"
    cp /etc/hosts "$system/etc/hosts"
    apt-config dump Acquire::http Acquire::https >"$system/etc/apt/apt.conf.d/from-outside"
}

# Runs standard input as a script in the bare system. Its mounts and processes end with it.
inside() {
    cat >"$system/proof.sh"
    # shellcheck disable=SC2016
    unshare --mount --pid --fork --mount-proc="$system/proc" \
        sh -c 'mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"' "$system" \
        env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive \
        ${http_proxy:+"http_proxy=$http_proxy"} \
        bash -euo pipefail /proof.sh </dev/null
}

prove_packages() {
    rm -rf "$build/packages"
    "$root/packaging/quickstart.sh" package
    make_bare_system
    cp "$build"/packages/*.{deb,tar.gz} "$system/tmp"

    say "The .tar.gz, with only OpenSSL added to the system; then with its plugin moved to an agent's folder"
    inside <<'SCRIPT'
apt-get update -qq
apt-get install -y -qq --no-install-recommends libssl3 >/dev/null
tar -xf /tmp/*.tar.gz -C /opt
cd /opt/endpoint-connector-*
PATH=$PWD/bin:$PATH share/endpoint-connector/host-sim/examples/demo/run.sh
mv lib/endpoint-connector/plugins /srv/agent-plugins
echo '{"RequestType": "get"}' >/tmp/get.json
bin/host-sim run /tmp/get.json --plugin-dir /srv/agent-plugins --local /tmp/platform
rm -r /opt/endpoint-connector-* /srv/agent-plugins
SCRIPT

    # What the first half added must not make up for a dependency that the .deb lacks.
    say "The .deb, with only what it depends on"
    inside <<'SCRIPT'
apt-mark auto libssl3
apt-get autoremove -y -qq >/dev/null
apt-get install -y -qq --no-install-recommends /tmp/*.deb >/dev/null
/usr/share/endpoint-connector/host-sim/examples/demo/run.sh
SCRIPT
}

prove_fetch() {
    install_missing "${build_packages[@]}" git
    say "Building another project, which fetches the latest commit"
    cmake -S "$root/tests/abi/consumer" -B "$scratch" -G Ninja -DCMAKE_BUILD_TYPE=Release \
        -DGIT_URL="file://$root" -DGIT_TAG="$(git -C "$root" rev-parse HEAD)"
    cmake --build "$scratch" --target consumer header_only --parallel "$(nproc)"
    "$scratch/consumer" | grep -o '"Name":"endpoint-connector"'
}

prove_clone() {
    install_missing git
    make_bare_system
    git clone --quiet "file://$root" "$system/root/project"
    say "The README's two commands, in a fresh clone of the latest commit"
    inside <<'SCRIPT'
cd /root/project
packaging/quickstart.sh demo
packaging/quickstart.sh test
SCRIPT
}

case $proof in
packages | fetch | clone) "prove_$proof" ;;
*) fail "usage: $0 packages|fetch|clone [DEBIAN_MIRROR_URL]" ;;
esac
say "Proved: $proof"
