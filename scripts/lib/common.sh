# shellcheck shell=bash
# What every script needs: the checkout, the cache, messages and root.

set -euo pipefail
shopt -s inherit_errexit

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export QM_CACHE=${QM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/quaymaster}
QM_CACHE=$(realpath -m "$QM_CACHE")
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-$QM_CACHE/target}")
export CARGO_TARGET_DIR
export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
PATH=$PATH:/usr/sbin:/sbin

say() { printf '%s\n' "$*" >&2; }

die() {
    say "${0##*/}: $*"
    exit 1
}

# The lab is made of namespaces, mounts and cgroups. Root borrows the caller's toolchain
# but has caches of its own, so that it leaves no files of root's in the caller's home.
become_root() {
    ((EUID != 0)) || return 0
    command -v sudo >/dev/null || die "this needs root, and sudo is not installed"
    say "This needs root: running it again through sudo."
    exec sudo -H env PATH="$PATH" RUSTUP_HOME="$RUSTUP_HOME" QM_LAB_NAME="${QM_LAB_NAME:-}" \
        "$REPO/scripts/${0##*/}" "$@"
}

# Prints a short hash of the names and contents of files and folders in the checkout.
fingerprint() {
    (cd "$REPO" && find "$@" -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum) |
        sha256sum | cut -c1-12
}
