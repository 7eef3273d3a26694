#!/bin/bash
# A venv with the reference MCP client and the Python linter.
set -euo pipefail
venv=$1

python3 -m venv "$venv"
"$venv/bin/python" -m pip install --quiet mcp==2.4.1 ruff==0.17.8
