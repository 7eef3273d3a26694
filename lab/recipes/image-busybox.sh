#!/bin/bash
# lab/busybox: Debian's static BusyBox and its applets.
set -euo pipefail
out=$1
tree=$out/tree

mkdir -p "$tree"/{bin,etc,home,root,tmp,usr/bin,var}
chmod 1777 "$tree/tmp"
cp /bin/busybox "$tree/bin/"
for applet in $(/bin/busybox --list); do
    [[ $applet == busybox ]] || ln -s busybox "$tree/bin/$applet"
done
ln -s /bin/busybox "$tree/usr/bin/env"
printf '%s\n' root:x:0:0:root:/root:/bin/sh nobody:x:65534:65534:nobody:/home:/bin/false \
    >"$tree/etc/passwd"
printf '%s\n' root:x:0: nobody:x:65534: >"$tree/etc/group"

tar -C "$tree" -cf "$out/rootfs.tar" .
rm -rf "$tree"
