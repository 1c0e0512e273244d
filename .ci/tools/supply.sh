#!/usr/bin/env bash
# Installs the peers of the SBOM and MCP proxy tests into $TOOLS/bin.
set -euo pipefail
mkdir -p "$TOOLS/bin"

[ -x "$TOOLS/syft/bin/syft" ] || micromamba create -y -q -p "$TOOLS/syft" -c conda-forge syft
ln -sf "$TOOLS/syft/bin/syft" "$TOOLS/bin/syft"

if [ ! -x "$TOOLS/mcp/node_modules/.bin/mcp-server-filesystem" ]; then
  npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$TOOLS/mcp" \
    @modelcontextprotocol/server-everything @modelcontextprotocol/server-filesystem
fi
for server in mcp-server-everything mcp-server-filesystem; do
  ln -sf "$TOOLS/mcp/node_modules/.bin/$server" "$TOOLS/bin/$server"
done
