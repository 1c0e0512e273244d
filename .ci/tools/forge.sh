#!/usr/bin/env bash
# Installs the peers of the forge and signing tests into $TOOLS/bin.
set -euo pipefail
home=$TOOLS/forge
mkdir -p "$TOOLS/bin" "$home"

if [ ! -x "$home/conda/bin/cosign" ]; then
  micromamba create -y -q -p "$home/conda" -c conda-forge act=0.2.87 actionlint cosign=3.0.4 gitea 'nodejs>=22' zizmor
fi
for program in act actionlint cosign gitea zizmor; do
  ln -sf "$home/conda/bin/$program" "$TOOLS/bin/$program"
done

if ! hash curl ip rsync ssh-agent unshare 2>/dev/null; then
  apt-get update -qq && apt-get install -y -qq curl iproute2 openssh-client rsync util-linux
fi

if [ ! -x "$TOOLS/bin/gitlab-ci-local" ]; then
  PATH=$home/conda/bin:$PATH npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$home/npm" \
    gitlab-ci-local@4.75.1 @octokit/openapi@24
  # The tests look for GitHub's API description in this folder.
  mkdir -p "$TOOLS/share"
  mv "$home/npm/node_modules/@octokit/openapi/generated/api.github.com.json" "$TOOLS/share/"
  rm -r "$home/npm/node_modules/@octokit/openapi"
  printf '#!/bin/sh\nexec "%s" "%s" "$@"\n' "$home/conda/bin/node" "$home/npm/node_modules/.bin/gitlab-ci-local" >"$TOOLS/bin/gitlab-ci-local"
  chmod +x "$TOOLS/bin/gitlab-ci-local"
fi

# One module for the three Sigstore servers, so that they share compiled packages.
if [ ! -x "$TOOLS/bin/timestamp-server" ]; then
  mkdir -p "$home/servers"
  cd "$home/servers"
  [ -f go.mod ] || go mod init servers
  fulcio=github.com/sigstore/fulcio
  rekor=github.com/sigstore/rekor-tiles/v2/cmd/rekor-server/posix
  timestamp=github.com/sigstore/timestamp-authority/v2/cmd/timestamp-server
  go get "$fulcio@v1.8.8" "$rekor@v2.3.0" "$timestamp@v2.1.3" 2>get.log || { cat get.log; exit 1; }
  export CGO_ENABLED=0
  go build -o "$TOOLS/bin/fulcio" "$fulcio"
  go build -o "$TOOLS/bin/rekor-server" "$rekor"
  go build -o "$TOOLS/bin/timestamp-server" "$timestamp"
fi
