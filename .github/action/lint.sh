#!/usr/bin/env bash
# Runs the linter on the action's inputs. Each line is one argument, and no shell interprets it.
set -euo pipefail

arguments=(--fail-on "$INPUT_FAIL_ON")
add_lines() {
  while IFS= read -r line; do
    line=${line%$'\r'}
    [[ -z $line ]] || arguments+=("$line")
  done <<<"$1"
}
add_lines "$INPUT_ARGS"
arguments+=(--)
add_lines "$INPUT_PATHS"

status=0
if [[ -n $INPUT_SARIF_FILE ]]; then
  seaworthy lint --format sarif --output "$INPUT_SARIF_FILE" "${arguments[@]}" || status=$?
fi
seaworthy lint --format github "${arguments[@]}" || status=$((status > $? ? status : $?))
exit "$status"
