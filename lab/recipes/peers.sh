#!/bin/bash
# Other MCP servers, for scripts/bench to time. The lab itself does not need them.
set -euo pipefail
out=$1

# mcp-server-docker needs Python 3.12, and Debian 12 has 3.11.
python=python3
if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$out/env" --override-channels --channel conda-forge python=3.12
    python=$out/env/bin/python
fi

# A venv each, as they need different versions of the MCP library.
for package in mcp-server-docker==0.3.0 linux-mcp-server==1.7.0; do
    venv=$out/${package%%=*}
    "$python" -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet "$package"
done
npm install --prefix "$out/ssh-mcp" --no-audit --no-fund --ignore-scripts ssh-mcp@2.11.0
