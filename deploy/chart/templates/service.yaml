apiVersion: v1
kind: Service
metadata:
  {{- include "seaworthy.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "seaworthy.selector" . | nindent 4 }}
  ports:
    - name: https
      port: 443
      targetPort: https
