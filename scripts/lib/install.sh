# shellcheck shell=bash
# Installs the Debian packages that the lab and the checks need.

install_lab_packages() {
    install_packages busybox-static ca-certificates chromium curl debootstrap docker-registry docker.io \
        fonts-dejavu-core g++ gcc iproute2 iptables libc6-dev nginx-light openssh-client openssh-server \
        openssl podman procps python3-venv runc tini wrk
}

# install_packages PACKAGE...: installs those that are missing, and starts none of their services.
install_packages() {
    command -v dpkg-query >/dev/null || die "this needs Debian, with the packages: $*"
    local installed package missing=()
    installed=$(dpkg-query --show --showformat='${Package} ${db:Status-Status}\n')
    for package; do
        grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "Installing ${missing[*]}"
    apt-get update -qq >&2
    # Debian 13 moved the client out of docker.io.
    if [[ " ${missing[*]} " == *' docker.io '* ]] && apt-cache show docker-cli &>/dev/null; then
        missing+=(docker-cli)
    fi
    (
        local policy=/usr/sbin/policy-rc.d
        if [[ ! -e $policy ]]; then
            trap 'rm -f /usr/sbin/policy-rc.d' EXIT
            printf '#!/bin/sh\nexit 101\n' >"$policy"
            chmod +x "$policy"
        fi
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-remove --no-install-recommends \
            "${missing[@]}" >&2
    )
    disable_services "${missing[@]}"
}

# Debian enables a new package's services, which would start them at the next boot.
disable_services() {
    command -v systemctl >/dev/null || return 0
    local package
    for package; do
        case $package in
        docker.io) systemctl disable docker.service docker.socket containerd.service ;;
        docker-registry) systemctl disable docker-registry.service ;;
        nginx-light) systemctl disable nginx.service ;;
        podman) systemctl disable podman.socket podman.service podman-restart.service podman-auto-update.timer ;;
        openssh-server) systemctl disable ssh.service ;;
        esac >&2 || say "Could not disable the service of $package."
    done
}
