#!/usr/bin/env bash
# Builds the two Rust libraries into the folder $1: libtokenizers.a, which is half of github.com/daulet/tokenizers,
# and libtemplates.a, from templates/. Each is cached by its sources, so that a second checkout need not compile it.
set -euo pipefail
out=$1
module=github.com/daulet/tokenizers
here=$(cd "$(dirname "$0")" && pwd)
"$here/../../../.ci/require" cargo
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# build NAME FOLDER. The compiler is part of the key, since libraries of two versions cannot be linked together.
build() {
  local key cache
  key=$({ rustc -vV && cat "$2"/Cargo.{toml,lock} "$2"/src/*.rs; } | cksum | cut -d' ' -f1)
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/beastdb/$1-$key
  if [ ! -f "$cache/lib$1.a" ]; then
    echo "Building the $1 library (once; up to a few minutes)" >&2
    cargo build --quiet --release --locked --manifest-path "$2/Cargo.toml" --target-dir "$work/target"
    place "$work/target/release/lib$1.a" "$cache"
  fi
  place "$cache/lib$1.a" "$out"
}

# place FILE FOLDER copies in one step, since another build may be reading the folder.
place() {
  mkdir -p "$2"
  cp "$1" "$2/partial.$$"
  mv "$2/partial.$$" "$2/$(basename "$1")"
}

go mod download "$module"
source=$(go list -m -f '{{.Dir}}' "$module")
mkdir "$work/src"
cp "$source"/src/*.rs "$work/src"
cp "$here/Cargo.lock" "$work/Cargo.lock"
# Upstream takes tiktoken-rs from a personal git branch; the released crate does as well.
sed -e 's/^tiktoken-rs = .*/tiktoken-rs = "=0.9.1"/' -e '/^\[dev-dependencies\]/,$d' "$source/Cargo.toml" > "$work/Cargo.toml"
build tokenizers "$work"
build templates "$here/templates"
