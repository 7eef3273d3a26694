#!/bin/bash
# The root file system under both lab hosts.
set -euo pipefail
tree=$1

packages=docker.io,docker-cli,docker-compose,docker-buildx,systemd,systemd-sysv,dbus
packages+=,openssh-server,sudo,procps,iproute2,git,jq,file,less,tcsh,fish,curl

mkdir -p "$QM_CACHE/debs"
debootstrap --cache-dir="$QM_CACHE/debs" --variant=minbase --include="$packages" trixie "$tree"
rm -rf "$tree"/var/cache/apt/archives/*.deb "$tree"/var/lib/apt/lists/* "$tree"/etc/ssh/ssh_host_*
