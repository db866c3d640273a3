#!/usr/bin/env bash
# Runs the linter on the action's inputs. Each line is one argument, and no shell interprets it.
set -euo pipefail

arguments=()
[[ -z $INPUT_FAIL_ON ]] || arguments+=(--fail-on "$INPUT_FAIL_ON")

# An event with no base, such as a push, checks everything.
since=${INPUT_SINCE:-}
if [[ $since == base ]]; then
  since=${BASE_COMMIT:-}
  # A checkout has one commit by default. If this fails, the linter says what to do.
  if [[ -n $since ]] && ! git cat-file -e "$since^{commit}" 2>/dev/null; then
    depth=()
    [[ $(git rev-parse --is-shallow-repository 2>/dev/null) != true ]] || depth=(--depth=1)
    git fetch --quiet --no-tags ${depth[@]+"${depth[@]}"} origin "$since" || true
  fi
fi
[[ -z $since ]] || arguments+=("--since=$since")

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
if [[ -n ${GITHUB_STEP_SUMMARY:-} && ${INPUT_SUMMARY:-true} != false ]]; then
  # The run below gives the same verdict and the same errors.
  seaworthy lint --format markdown "${arguments[@]}" >>"$GITHUB_STEP_SUMMARY" 2>/dev/null || true
fi
seaworthy lint --format github "${arguments[@]}" 2>>"$summary" || status=$((status > $? ? status : $?))
echo "::stop-commands::$token"
cat "$summary"
echo "::$token::"
rm "$summary"
exit "$status"
