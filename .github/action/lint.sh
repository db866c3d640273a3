#!/usr/bin/env bash
# Runs the linter on the action's inputs. Each line is one argument, and no shell interprets it.
set -euo pipefail

arguments=(--fail-on "$INPUT_FAIL_ON")

# These events can bring a stranger's files. A fork that was deleted has no name, and a comment's
# event never names one, so only a head in this very repository is trusted.
is_from_fork() {
  case ${GITHUB_EVENT_NAME:-} in
    pull_request* | workflow_run | issue_comment)
      [[ -z ${HEAD_REPOSITORY:-} || $HEAD_REPOSITORY != "${GITHUB_REPOSITORY:-}" ]]
      ;;
    *) false ;;
  esac
}
case ${INPUT_UNTRUSTED:-auto} in
  true) arguments+=(--untrusted) ;;
  false) ;;
  auto) if is_from_fork; then arguments+=(--untrusted); fi ;;
  *)
    echo "::error::untrusted must be true, false or auto"
    exit 2
    ;;
esac

add_lines() {
  while IFS= read -r line; do
    line=${line%$'\r'}
    [[ -z $line ]] || arguments+=("$line")
  done <<<"$1"
}
add_lines "$INPUT_ARGS"
arguments+=(--)
add_lines "$INPUT_PATHS"

# The summary quotes the repository's text, in which the runner must not look for commands.
summary=$(mktemp)
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')

status=0
if [[ -n $INPUT_SARIF_FILE ]]; then
  seaworthy lint --format sarif --output "$INPUT_SARIF_FILE" "${arguments[@]}" 2>>"$summary" ||
    status=$?
fi
seaworthy lint --format github "${arguments[@]}" 2>>"$summary" || status=$((status > $? ? status : $?))
echo "::stop-commands::$token"
cat "$summary"
echo "::$token::"
rm "$summary"
exit "$status"
