#!/usr/bin/env bash
# Installs the test runners, and diff-cover, that the integration tests drive.
set -euo pipefail
mkdir -p "$TOOLS/bin"

if [ ! -x "$TOOLS/pytest/bin/diff-cover" ]; then
  micromamba create -q -y -p "$TOOLS/pytest" -c conda-forge python=3.13 pytest pytest-cov diff-cover
fi
ln -sf "$TOOLS/pytest/bin/pytest" "$TOOLS/pytest/bin/diff-cover" "$TOOLS/bin/"

if [ ! -x "$TOOLS/vitest/node_modules/.bin/vitest" ]; then
  npm install --silent --no-audit --no-fund --prefix "$TOOLS/vitest" vite@6 vitest@3 @vitest/coverage-v8@3
fi
ln -sf "$TOOLS/vitest/node_modules/.bin/vitest" "$TOOLS/bin/"
