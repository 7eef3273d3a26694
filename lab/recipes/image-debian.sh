#!/bin/bash
# lab/debian: GNU tools, bash, and dash as sh.
set -euo pipefail
out=$1
tree=$out/tree

mkdir -p "$QM_CACHE/debs-minimal"
debootstrap --cache-dir="$QM_CACHE/debs-minimal" --variant=minbase trixie "$tree"

# Every lab imports this twice, so size is start-up time.
rm -rf "$tree"/usr/share/{doc,info,locale,man,zoneinfo} "$tree"/usr/lib/*/gconv \
    "$tree"/var/cache/{apt,debconf}/* "$tree"/var/lib/apt/lists/* "$tree"/var/log/*
tar -C "$tree" --exclude='./dev/*' -cf "$out/rootfs.tar" .
rm -rf --one-file-system "$tree"
