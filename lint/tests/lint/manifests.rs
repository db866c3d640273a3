//! Small manifests for the tests to combine.

/// `setting` stands at line 6.
pub(crate) fn budget(name: &str, setting: &str) -> String {
    format!(
        "apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {name}
spec:
  {setting}
  selector:
    matchLabels: {{app: {name}}}
"
    )
}

/// A budget that blocks eviction with no workload in view, reported at 6:19.
pub(crate) fn blocking(name: &str) -> String {
    budget(name, "maxUnavailable: 0")
}

/// The replica count stands at 6:13, and the container at 14:11.
pub(crate) fn deployment(name: &str, replicas: u32) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  replicas: {replicas}
  selector:
    matchLabels: {{app: {name}}}
  template:
    metadata:
      labels: {{app: {name}}}
    spec:
      containers:
        - name: app
          image: registry.example/{name}:1.4
"
    )
}

/// Adds one line under `metadata`, which moves the rest down.
pub(crate) fn with_metadata(manifest: &str, line: &str) -> String {
    manifest.replacen("metadata:\n", &format!("metadata:\n  {line}\n"), 1)
}
