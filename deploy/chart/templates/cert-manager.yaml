{{- if eq .Values.certificates.source "cert-manager" }}
{{- $name := include "seaworthy.name" . }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "seaworthy.metadata" . | nindent 2 }}
spec:
  secretName: {{ .Values.certificates.secretName | default (printf "%s-tls" $name) | quote }}
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  issuerRef:
    {{- .Values.certificates.issuerRef | default (dict "name" $name) | toYaml | nindent 4 }}
{{- if not .Values.certificates.issuerRef }}
---
# A self-signed certificate would change caBundle at each renewal, before the pods have the new one.
# Under a lasting authority, renewals leave caBundle alone.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "seaworthy.metadata" . | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  namespace: {{ .Release.Namespace | quote }}
  name: {{ $name }}-ca
  labels:
    {{- include "seaworthy.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: seaworthy-ca
  secretName: {{ $name }}-ca
  duration: 87600h0m0s
  privateKey:
    rotationPolicy: Never
  issuerRef:
    name: {{ $name }}-root
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  namespace: {{ .Release.Namespace | quote }}
  name: {{ $name }}-root
  labels:
    {{- include "seaworthy.labels" . | nindent 4 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
