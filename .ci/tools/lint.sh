#!/usr/bin/env bash
# Installs the linters into $TOOLS/bin.
set -euo pipefail
mkdir -p "$TOOLS/bin"

[ -x "$TOOLS/lint/bin/golangci-lint" ] || micromamba create -y -q -p "$TOOLS/lint" -c conda-forge golangci-lint=2.12.2 shellcheck
ln -sf "$TOOLS/lint/bin/golangci-lint" "$TOOLS/lint/bin/shellcheck" "$TOOLS/bin/"
