# shellcheck shell=bash
# Works in a new folder outside the checkout, with a space in its name.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d "${TMPDIR:-/tmp}/moegrad test.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -R "$root/tests/install/project" .

# build_and_run CMAKE-FLAGS...
build_and_run() {
  cmake -S project -B build -G Ninja "$@"
  cmake --build build
  build/my_moe
}
