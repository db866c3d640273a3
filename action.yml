name: Seaworthy
description: Check that Kubernetes manifests survive drains, rollouts and cold starts
branding:
  icon: anchor
  color: blue

inputs:
  paths:
    description: Files, folders, charts and overlays, one on each line
    default: .
  fail-on:
    description: The least severity that fails the step (note, warning, error or never). The default is the config's failOn, or warning
    default: ""
  since:
    description: Report only what is worse than at this Git revision, or than at the pull request's base if it is `base`
    default: ""
  summary:
    description: Whether to write the job summary (true or false)
    default: "true"
  sarif-file:
    description: Also write the findings to this file as SARIF
    default: ""
  args:
    description: Further arguments of `seaworthy lint`, one on each line
    default: ""
  untrusted:
    description: Whether to pass --untrusted (true, false, or auto for pull requests from forks)
    default: auto

runs:
  using: composite
  steps:
    - id: find
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/find.sh"
    - id: cache
      if: steps.find.outputs.source != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/seaworthy
        key: seaworthy-${{ runner.os }}-${{ runner.arch }}-${{ steps.find.outputs.source }}
    - if: steps.find.outputs.source != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/lint" --root "$RUNNER_TEMP/seaworthy"
    # Saved before linting, since a job that fails would not save it afterwards.
    - if: steps.find.outputs.source != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/seaworthy
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/lint.sh"
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_SUMMARY: ${{ inputs.summary }}
        BASE_COMMIT: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_UNTRUSTED: ${{ inputs.untrusted }}
        HEAD_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name || github.event.workflow_run.head_repository.full_name }}
