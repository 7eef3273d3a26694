# shellcheck shell=bash
# Where a lab keeps things, and its addresses.

export QM_LAB_NAME=${QM_LAB_NAME:-lab}
# The name goes into socket paths, which may be 107 bytes long at most.
[[ $QM_LAB_NAME =~ ^[a-z0-9][a-z0-9-]{0,23}$ ]] ||
    die "QM_LAB_NAME takes up to 24 lower-case letters, digits and dashes, not '$QM_LAB_NAME'"

export QM_LAB=/var/lib/qm-lab/$QM_LAB_NAME
export DOCKER_HOST=unix://$QM_LAB/local/docker.sock

# Every lab has its own network namespaces, so all can use the same addresses.
export QM_LAB_GATEWAY=10.200.0.1
export QM_LAB_MODERN=10.200.0.2
export QM_LAB_SYSTEMD=10.200.0.3
export QM_LAB_SILENT=10.200.0.254

# The caller's settings for an engine or a network outside the lab must not apply inside it.
unset DOCKER_{CONTEXT,CONFIG,CERT_PATH,TLS,TLS_VERIFY,API_VERSION} SSH_AUTH_SOCK

# on_engine local|modern ARGS...: the Docker CLI against one of the lab's engines.
on_engine() {
    /usr/bin/docker --config "$QM_LAB/home/.docker" --host "unix://$QM_LAB/$1/docker.sock" "${@:2}"
}
