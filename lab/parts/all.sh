# shellcheck shell=bash
# Loads every part of the lab.

source "$REPO/scripts/lib/cache.sh"
source "$REPO/lab/parts/layout.sh"
source "$REPO/lab/parts/processes.sh"
source "$REPO/lab/parts/namespace.sh"
source "$REPO/lab/parts/keys.sh"
source "$REPO/lab/parts/engines.sh"
source "$REPO/lab/parts/hosts.sh"
