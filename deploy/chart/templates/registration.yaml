apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "seaworthy.registrationMetadata" . | nindent 2 }}
webhooks:
  - name: validate.seaworthy.internal
    {{- include "seaworthy.call" (dict "root" . "path" "/validate") | nindent 4 }}
    {{- include "seaworthy.scope" (dict "root" . "podUpdates" false) | nindent 4 }}
  # Selects only the dry run by which the server checks that it can be reached.
  - name: self-check.seaworthy.internal
    {{- include "seaworthy.call" (dict "root" . "path" "/validate") | nindent 4 }}
    failurePolicy: Ignore
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}
    objectSelector:
      matchLabels:
        seaworthy/self-check: "true"
    rules:
      - apiGroups: [coordination.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [leases]
        scope: Namespaced
{{- if .Values.config.webhook.mutate }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "seaworthy.registrationMetadata" . | nindent 2 }}
webhooks:
  - name: mutate.seaworthy.internal
    {{- include "seaworthy.call" (dict "root" . "path" "/mutate") | nindent 4 }}
    {{- include "seaworthy.scope" (dict "root" . "podUpdates" .Values.admission.pods) | nindent 4 }}
{{- end }}
