# warn admits everything. enforce denies the errors that a request introduces.
# The namespace label seaworthy/mode (off, warn or enforce) overrides this.
mode: warn

# The contents of seaworthy.yaml. Changes apply without a restart.
config:
  version: 1
  webhook:
    # Never gated. Neither is the release's own namespace.
    exemptNamespaces: [kube-system, kube-public, kube-node-lease]
    # Never denied, by exact name.
    # exemptUsers: ["system:serviceaccount:backup:restorer"]
    # exemptGroups: [on-call]

# The text of a profiles file: --set-file profiles=profiles.yaml
profiles: ""

# No image is published. Build deploy/Containerfile and push it to your registry.
image:
  repository: localhost/seaworthy-webhook
  # Defaults to the chart's appVersion.
  tag: ""
  digest: ""
  pullSecrets: []

certificates:
  # self: the replicas make and rotate their own.
  # cert-manager: cert-manager issues one, from issuerRef or else from a CA made for this release.
  # secret: you supply secretName (tls.crt and tls.key) and caBundle (PEM).
  source: self
  issuerRef: {}
  secretName: ""
  caBundle: ""
  # PEM. If set, the API server must present a client certificate from this authority.
  clientCA: ""

admission:
  # With Fail, nobody can deploy while the webhook is down.
  failurePolicy: Ignore
  timeoutSeconds: 3
  # Also review Pods that people create directly.
  pods: false
  # Resources of the further workload kinds in config, to review and to watch:
  # - {group: example.com, resource: widgets}
  extraResources: []

replicas: 2
# The firewall of a private GKE cluster lets the control plane reach only ports 443 and 10250.
port: 10250
metricsPort: 8080
# For pod networks that the control plane cannot reach. Change both ports: 10250 is the kubelet's.
hostNetwork: false
logLevel: info

resources:
  requests: {cpu: 50m, memory: 96Mi}
  limits: {memory: 256Mi}
priorityClassName: ""
nodeSelector: {}
tolerations: []
podAnnotations: {}
podLabels: {}

monitoring:
  # These two need the Prometheus Operator.
  podMonitor: false
  alerts: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # Added to all three, for your Prometheus or Grafana to select.
  labels: {}
