#!/usr/bin/env bash
# In an unpacked `./run gpu-pack`: runs the GPU tests, then time_layer.py with these arguments.
set -euo pipefail
pack=$(cd "$(dirname "$0")" && pwd)

echo "moegrad at commit $(cat "$pack/commit")"
"$pack/bin/test_cuda_gpu" || {
  echo "check.sh: the GPU tests failed or were skipped, so nothing is timed" >&2
  exit 1
}
PATH=$pack/bin:$PATH exec "${PYTHON:-python3}" "$pack/time_layer.py" "$@"
