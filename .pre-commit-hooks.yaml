# `--with .` lets a changed Deployment meet the budget in an unchanged file. All names go to one
# process, which already works in parallel. pre-commit names no deleted file, so the hook always
# runs and asks Git for those.
- id: seaworthy
  name: seaworthy
  description: Check that Kubernetes manifests survive drains, rollouts and cold starts
  entry: seaworthy lint --pre-commit --with .
  # pre-commit's `rust` language cannot install from a workspace, so the hook builds the wheel.
  language: python
  files: &manifests '(\.(ya?ml|json|tpl)|(^|/)Kustomization)$'
  always_run: true
  require_serial: true

- id: seaworthy-system
  name: seaworthy
  description: The same check, with the seaworthy that is on PATH
  entry: seaworthy lint --pre-commit --with .
  language: system
  files: *manifests
  always_run: true
  require_serial: true
