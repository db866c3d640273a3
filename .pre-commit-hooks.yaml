# `--with .` lets a changed Deployment meet the budget in an unchanged file. All names go to one
# process, which already works in parallel.
- id: seaworthy
  name: seaworthy
  description: Check that Kubernetes manifests survive drains, rollouts and cold starts
  entry: seaworthy lint --with .
  # pre-commit's `rust` language cannot install from a workspace, so the hook builds the wheel.
  language: python
  files: &manifests '(\.(ya?ml|json|tpl)|(^|/)Kustomization)$'
  require_serial: true

- id: seaworthy-system
  name: seaworthy
  description: The same check, with the seaworthy that is on PATH
  entry: seaworthy lint --with .
  language: system
  files: *manifests
  require_serial: true
