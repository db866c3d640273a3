{{/* The server derives the names of its Secret, Lease and certificate from this one. */}}
{{- define "seaworthy.name" -}}
{{- ternary .Release.Name (printf "%s-seaworthy" .Release.Name) (contains "seaworthy" .Release.Name) -}}
{{- end }}

{{- define "seaworthy.selector" -}}
app.kubernetes.io/name: seaworthy
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "seaworthy.labels" -}}
{{ include "seaworthy.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "seaworthy.clusterMetadata" -}}
name: {{ include "seaworthy.name" . }}
labels:
  {{- include "seaworthy.labels" . | nindent 2 }}
{{- end }}

{{- define "seaworthy.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
{{ include "seaworthy.clusterMetadata" . }}
{{- end }}

{{- define "seaworthy.registrationMetadata" -}}
{{ include "seaworthy.clusterMetadata" . }}
{{- if eq .Values.certificates.source "cert-manager" }}
annotations:
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "seaworthy.name" . }}
{{- end }}
{{- end }}

{{/* What every webhook entry has. Takes a dict of root and path. */}}
{{- define "seaworthy.call" -}}
admissionReviewVersions: [v1]
sideEffects: None
timeoutSeconds: {{ .root.Values.admission.timeoutSeconds }}
clientConfig:
  service:
    namespace: {{ .root.Release.Namespace | quote }}
    name: {{ include "seaworthy.name" .root }}
    port: 443
    path: {{ .path }}
  {{- if eq .root.Values.certificates.source "secret" }}
  caBundle: {{ .root.Values.certificates.caBundle | b64enc }}
  {{- end }}
{{- end }}

{{/*
Which requests are reviewed. Takes a dict of root and podUpdates. Defaults are spelt out so that
GitOps tools see no difference.
*/}}
{{- define "seaworthy.scope" -}}
{{- $podUpdates := .podUpdates -}}
{{- with .root -}}
failurePolicy: {{ .Values.admission.failurePolicy }}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ prepend .Values.config.webhook.exemptNamespaces .Release.Namespace | uniq | toJson }}
    - key: seaworthy/mode
      operator: NotIn
      values: ["off"]
matchConditions:
  # Kubernetes' own controllers never wait for the webhook, even when it is down.
  - name: not-a-built-in-controller
    expression: >-
      !(request.userInfo.username in [
      'system:apiserver',
      'system:kube-controller-manager',
      'system:serviceaccount:kube-system:cronjob-controller',
      'system:serviceaccount:kube-system:daemon-set-controller',
      'system:serviceaccount:kube-system:deployment-controller',
      'system:serviceaccount:kube-system:generic-garbage-collector',
      'system:serviceaccount:kube-system:horizontal-pod-autoscaler',
      'system:serviceaccount:kube-system:job-controller',
      'system:serviceaccount:kube-system:replicaset-controller',
      'system:serviceaccount:kube-system:replication-controller',
      'system:serviceaccount:kube-system:statefulset-controller'])
  {{- $users := .Values.config.webhook.exemptUsers | default list }}
  {{- $groups := .Values.config.webhook.exemptGroups | default list }}
  {{- if and (eq .Values.admission.failurePolicy "Fail") (or $users $groups) }}
  # Exempt users must get through when the webhook is down, too.
  - name: not-an-exempt-user
    expression: >-
      !(request.userInfo.username in {{ toJson $users }}) &&
      !(has(request.userInfo.groups) &&
      request.userInfo.groups.exists(name, name in {{ toJson $groups }}))
  {{- end }}
  {{- if $podUpdates }}
  # A Pod that was fixed when it was created needs the same fix when it is applied again.
  - name: not-an-update-of-an-owned-pod
    expression: >-
      request.operation != 'UPDATE' || request.resource.resource != 'pods' ||
      !has(object.metadata.ownerReferences)
  {{- end }}
rules:
  {{- range include "seaworthy.resources" . | fromYamlArray }}
  - apiGroups: [{{ .group | quote }}]
    apiVersions: ["*"]
    operations: [CREATE, UPDATE]
    resources: {{ concat .resources (.scales | default list) | toJson }}
    scope: Namespaced
  {{- end }}
  - apiGroups: [flowcontrol.apiserver.k8s.io]
    apiVersions: ["*"]
    operations: [CREATE, UPDATE]
    resources: [flowschemas]
    scope: Cluster
  {{- if .Values.admission.pods }}
  - apiGroups: [""]
    apiVersions: [v1]
    operations: [CREATE{{ if $podUpdates }}, UPDATE{{ end }}]
    resources: [pods]
    scope: Namespaced
  {{- end }}
{{- end }}
{{- end }}

{{/* What is both reviewed and watched. */}}
{{- define "seaworthy.resources" -}}
- group: ""
  resources: [replicationcontrollers]
  scales: [replicationcontrollers/scale]
- group: apps
  resources: [daemonsets, deployments, replicasets, statefulsets]
  scales: [deployments/scale, replicasets/scale, statefulsets/scale]
- group: batch
  resources: [cronjobs, jobs]
- group: policy
  resources: [poddisruptionbudgets]
- group: autoscaling
  resources: [horizontalpodautoscalers]
- group: keda.sh
  resources: [scaledobjects]
- group: argoproj.io
  resources: [rollouts]
  scales: [rollouts/scale]
- group: apps.openshift.io
  resources: [deploymentconfigs]
  scales: [deploymentconfigs/scale]
{{- range .Values.admission.extraResources }}
- group: {{ .group | quote }}
  resources: [{{ .resource | quote }}]
  scales: [{{ .resource }}/scale]
{{- end }}
{{- end }}
