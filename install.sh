#!/bin/sh
# Installs ownproof and ownproof-check from a release, once the archive's checksum is verified.
set -eu

usage='usage: sh install.sh --from URL|DIR [--to DIR] [--sha256 DIGEST]

  --from    where the files of a release are
  --to      where the programs go; by default ~/.local/bin
  --sha256  the digest that the archive must have; by default, the one in checksums.txt'

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit 1
}

fetch() {
  case $from in
    https://*) curl --fail --silent --show-error --location --proto '=https' --output "$work/$1" "$from/$1" ;;
    http://*) curl --fail --silent --show-error --location --output "$work/$1" "$from/$1" ;;
    *) cp -- "${from#file://}/$1" "$work/$1" ;;
  esac || fail "cannot get $1; check that --from names a release"
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# In a function, so that a download of this script that is cut short does nothing.
main() {
  from='' to=${HOME:+$HOME/.local/bin} want=''
  while [ $# -gt 0 ]; do
    case $1:${2-} in
      --from:?*) from=${2%/} ;;
      --to:?*) to=$2 ;;
      --sha256:?*) want=$2 ;;
      -h:* | --help:*) echo "$usage" && exit ;;
      *) fail "cannot use $1
$usage" ;;
    esac
    shift 2
  done
  [ -n "$from" ] || fail "say where the release is
$usage"
  [ -n "$to" ] || fail 'HOME is not set; give --to'
  case $from:$want in http://*:) fail 'over plain HTTP, checksums.txt proves nothing; use HTTPS, or give --sha256' ;; esac

  case $(uname -m) in
    x86_64 | amd64) arch=amd64 ;;
    aarch64 | arm64) arch=arm64 ;;
    *) fail "there is no release for $(uname -m); build from source" ;;
  esac
  exe=
  case $(uname -s) in
    Linux) archive=ownproof_linux_$arch.tar.gz ;;
    Darwin) archive=ownproof_darwin_$arch.tar.gz ;;
    MINGW* | MSYS* | CYGWIN*) archive=ownproof_windows_$arch.zip exe=.exe ;;
    *) fail "there is no release for $(uname -s); build from source" ;;
  esac

  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  trap 'exit 130' INT TERM
  if [ -z "$want" ]; then
    fetch checksums.txt
    want=$(tr -d '\r' <"$work/checksums.txt" | awk -v name="$archive" '$2 == name { print $1 }')
    [ -n "$want" ] || fail "checksums.txt does not list $archive, so nothing was installed"
  fi
  fetch "$archive"
  got=$(sha256 <"$work/$archive")
  [ "$got" = "$(echo "$want" | tr A-F a-f)" ] || fail "the checksum of $archive is $got, not $want, so nothing was installed"

  (cd "$work" && if [ -n "$exe" ]; then unzip -q "$archive"; else tar -xzf "$archive"; fi)
  mkdir -p -- "$to" || fail "cannot create $to; give another folder with --to"
  # By renaming, so that a hook that starts meanwhile finds a whole program.
  for program in ownproof-check$exe ownproof$exe; do
    cp -- "$work/$program" "$to/.$program.new" || fail "cannot write to $to; give another folder with --to"
    mv -f -- "$to/.$program.new" "$to/$program"
  done
  version=$("$to/ownproof$exe" version)
  printf 'Installed %s in %s\n' "$version" "$to"
  case :$PATH: in *:"$to":*) ;; *) printf 'Add %s to PATH.\n' "$to" ;; esac
  echo 'Next, in a repository: ownproof init'
}

main "$@"
