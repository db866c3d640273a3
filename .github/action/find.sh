#!/usr/bin/env bash
# Unless seaworthy is installed, names the source to build by its hash and makes room on PATH.
set -euo pipefail

if command -v seaworthy >/dev/null; then
  exit 0
fi
cd "$GITHUB_ACTION_PATH"
hash=$(find Cargo.toml Cargo.lock document policies lint -type f | LC_ALL=C sort |
  while IFS= read -r file; do cat "$file"; done | git hash-object --stdin)
echo "source=$hash" >>"$GITHUB_OUTPUT"
echo "$RUNNER_TEMP/seaworthy/bin" >>"$GITHUB_PATH"
