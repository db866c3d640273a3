{{- $name := include "seaworthy.name" . -}}
{{- $selfManaged := eq .Values.certificates.source "self" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "seaworthy.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "seaworthy.clusterMetadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [limitranges, namespaces, nodes, persistentvolumeclaims, pods, resourcequotas]
    verbs: [list, watch]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [list, watch]
  {{- range include "seaworthy.resources" . | fromYamlArray }}
  - apiGroups: [{{ .group | quote }}]
    resources: {{ toJson .resources }}
    verbs: [list, watch]
  {{- end }}
  # The earlier templates of StatefulSets and DaemonSets, to which a rollback may return.
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list, watch]
  - apiGroups: [openreports.io]
    resources: [reports]
    resourceNames: [{{ $name }}]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [wgpolicyk8s.io]
    resources: [policyreports]
    resourceNames: [{{ $name }}]
    verbs: [get, list, watch, create, patch, delete]
  {{- if $selfManaged }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources:
      - validatingwebhookconfigurations
      {{- if .Values.config.webhook.mutate }}
      - mutatingwebhookconfigurations
      {{- end }}
    resourceNames: [{{ $name }}]
    verbs: [patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "seaworthy.metadata" . | nindent 2 }}
# The server creates by server-side apply, so even `create` is limited to one name.
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}]
    verbs: [get, create, patch, update]
  {{- if $selfManaged }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}-certificate]
    verbs: [get, create, patch, update]
  {{- end }}
{{- range $kind, $metadata := dict "ClusterRole" "seaworthy.clusterMetadata" "Role" "seaworthy.metadata" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- include $metadata $ | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    namespace: {{ $.Release.Namespace | quote }}
    name: {{ $name }}
{{- end }}
