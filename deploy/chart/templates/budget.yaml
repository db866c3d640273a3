apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "seaworthy.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "seaworthy.selector" . | nindent 6 }}
