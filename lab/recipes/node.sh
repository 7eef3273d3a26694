#!/bin/bash
# Node with the TypeScript MCP client, the conformance suite and a browser driver.
set -euo pipefail
out=$1

has_node() { node --eval 'process.exit(parseInt(process.versions.node) < 26 ? 1 : 0)' 2>/dev/null; }

if ! has_node && command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$out/env" --override-channels --channel conda-forge nodejs=26
    PATH=$out/env/bin:$PATH
fi
if ! has_node; then
    echo "This needs Node 26, or micromamba to install it." >&2
    exit 1
fi
ln -s "$(command -v node)" "$out/node"
npm install --prefix "$out" --no-audit --no-fund --ignore-scripts \
    @modelcontextprotocol/conformance@0.2.0-alpha.12 @modelcontextprotocol/client@2.6 playwright-core@1.66
