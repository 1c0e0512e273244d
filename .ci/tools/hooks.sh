#!/usr/bin/env bash
# Installs the hook managers, Git LFS, and the oldest and a current git into $TOOLS/bin.
set -euo pipefail
home=$TOOLS/hooks
mkdir -p "$TOOLS/bin" "$home"

[ -x "$home/current/bin/git" ] || micromamba create -y -q -p "$home/current" -c conda-forge git=2.56 git-lfs lefthook=2 pre-commit=4 python=3.13
[ -x "$home/oldest/bin/git" ] || micromamba create -y -q -p "$home/oldest" -c conda-forge git=2.31
[ -x "$home/npm/node_modules/.bin/husky" ] || npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$home/npm" husky@9

ln -sf "$home/current/bin/"{git-lfs,lefthook,pre-commit} "$home/npm/node_modules/.bin/husky" "$TOOLS/bin/"
# Under other names, so that only the tests that ask for them get them.
ln -sf "$home/oldest/bin/git" "$TOOLS/bin/oldest-git"
ln -sf "$home/current/bin/git" "$TOOLS/bin/current-git"
