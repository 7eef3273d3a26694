#!/bin/bash
# lab/noshell: one static program and nothing else.
set -euo pipefail
out=$1

gcc -static -Os -s -o "$out/sleeper" "${0%.sh}.c"
tar -C "$out" -cf "$out/rootfs.tar" sleeper
