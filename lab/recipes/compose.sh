#!/bin/bash
# Compose 5 for the local engine: Debian 12 packages only the old v1.
set -euo pipefail
out=$1

micromamba create --yes --quiet --prefix "$out/env" --override-channels --channel conda-forge \
    docker-compose=5.5.1
cp -L "$out/env/bin/docker-compose" "$out/docker-compose"
rm -rf "$out/env"
