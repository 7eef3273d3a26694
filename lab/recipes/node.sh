#!/bin/bash
# Node with the TypeScript MCP client, the conformance suite and a browser driver.
set -euo pipefail
out=$1

# The suite needs Node 24, and Debian 12 has 18.
if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$out/env" --override-channels --channel conda-forge nodejs=24
    PATH=$out/env/bin:$PATH
fi
if ! node --eval 'process.exit(parseInt(process.versions.node) < 24 ? 1 : 0)'; then
    echo "This needs Node 24, or micromamba to install it." >&2
    exit 1
fi
ln -s "$(command -v node)" "$out/node"
npm install --prefix "$out" --no-audit --no-fund --ignore-scripts \
    @modelcontextprotocol/conformance@0.2.0-alpha.12 @modelcontextprotocol/sdk@1.32 playwright-core@1.64
