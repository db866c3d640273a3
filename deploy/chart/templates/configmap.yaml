apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "seaworthy.metadata" . | nindent 2 }}
data:
  seaworthy.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
  profiles.yaml: {{ .Values.profiles | default "version: 1\nworkloads: []\n" | toJson }}
  {{- with .Values.certificates.clientCA }}
  client-ca.crt: {{ toJson . }}
  {{- end }}
