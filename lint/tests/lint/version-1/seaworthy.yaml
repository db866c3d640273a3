version: 1
kubeVersion: "1.34"
ruleset: 1
rules:
  images: off
  pdb-missing: warning
options:
  flakyRestarts: 3
  suspiciousCores: 100
  memoryMarginPercent: 10
  headroomPercent: 20
  jvmMinCpu: 500m
  oversizedRequestFactor: 4
  minClientQps: 20
  maxClientQps: 1000
  maxWorkersPerQps: 5
  dockerHubPulls: 100
exclude:
  - paths: [vendor/]
  - namespaces: [shop]
    kinds: [PodDisruptionBudget]
    names: [excluded]
    labels: {tier: batch}
    rules: [disruption]
    reason: batch pods are never moved
workloads:
  - {group: apps.kruise.io, kind: CloneSet, template: /spec/template, replicas: /spec/replicas}
controllers:
  - images: [shop-operator]
    qps: {flags: [api-qps], env: [API_QPS], default: 5}
    burst: {flags: [api-burst], default: 10}
    workers: [{flags: [workers]}]
mirrors: [docker.io]
render:
  timeoutSeconds: 60
  allowRemote: false
  allowOutsideFiles: false
  kustomize: true
  helm: true
  charts:
    chart:
      environments:
        prod: {values: [chart/values-prod.yaml], set: [replicas=5], release: shop, namespace: shop}
