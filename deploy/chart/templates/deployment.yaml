{{- $name := include "seaworthy.name" . -}}
{{- $certificates := .Values.certificates -}}
{{- $mounted := ne $certificates.source "self" -}}
{{- if and .Values.hostNetwork (eq (int .Values.port) 10250) }}
{{- fail "with hostNetwork, set port to something other than the kubelet's 10250" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "seaworthy.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- if .Values.hostNetwork }}
      # An extra pod might find no node with these ports free.
      maxSurge: 0
      maxUnavailable: 1
      {{- else }}
      maxSurge: 1
      maxUnavailable: 0
      {{- end }}
  selector:
    matchLabels:
      {{- include "seaworthy.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "seaworthy.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      # The server needs up to 27 s to drain.
      terminationGracePeriodSeconds: 30
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      nodeSelector:
        {{- merge (dict "kubernetes.io/os" "linux") .Values.nodeSelector | toYaml | nindent 8 }}
      {{- with .Values.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "seaworthy.selector" $ | nindent 14 }}
        {{- end }}
      # The user, 65532, comes from the image, which leaves OpenShift free to assign another.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: webhook
          {{- with .Values.image }}
          image: "{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}"
          {{- end }}
          args:
            - --listen=:{{ .Values.port }}
            - --metrics-listen=:{{ .Values.metricsPort }}
            - --mode={{ .Values.mode }}
            - --own-namespace={{ .Release.Namespace }}
            - --name={{ $name }}
            - --config=/etc/seaworthy/config/seaworthy.yaml
            - --profiles=/etc/seaworthy/config/profiles.yaml
            {{- if $certificates.clientCA }}
            - --client-ca=/etc/seaworthy/config/client-ca.crt
            {{- end }}
            {{- if $mounted }}
            - --tls-cert=/etc/seaworthy/tls/tls.crt
            - --tls-key=/etc/seaworthy/tls/tls.key
            {{- end }}
          env:
            - name: SEAWORTHY_LOG
              value: {{ .Values.logLevel }}
          ports:
            - name: https
              containerPort: {{ .Values.port }}
            - name: metrics
              containerPort: {{ .Values.metricsPort }}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/seaworthy/config, readOnly: true}
            {{- if $mounted }}
            - {name: tls, mountPath: /etc/seaworthy/tls, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ $name }}
        {{- if $mounted }}
        - name: tls
          secret:
            secretName: {{ $certificates.secretName | default (printf "%s-tls" $name) | quote }}
        {{- end }}
