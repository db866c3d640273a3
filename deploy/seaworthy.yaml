---
# Source: seaworthy/templates/budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  namespace: "seaworthy"
  name: seaworthy
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: "seaworthy"
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: seaworthy
      app.kubernetes.io/instance: "seaworthy"

---
# Source: seaworthy/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: "seaworthy"
  name: seaworthy
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: "seaworthy"
    app.kubernetes.io/version: "0.1.0"
---
# Source: seaworthy/templates/configmap.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: "seaworthy"
  name: seaworthy
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: "seaworthy"
    app.kubernetes.io/version: "0.1.0"
data:
  seaworthy.yaml: |
    version: 1
    webhook:
      exemptNamespaces:
      - kube-system
      - kube-public
      - kube-node-lease
  profiles.yaml: "version: 1\nworkloads: []\n"

---
# Source: seaworthy/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: seaworthy
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: "seaworthy"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [limitranges, namespaces, nodes, persistentvolumeclaims, pods, resourcequotas]
    verbs: [list, watch]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: ["replicationcontrollers"]
    verbs: [list, watch]
  - apiGroups: ["apps"]
    resources: ["daemonsets","deployments","replicasets","statefulsets"]
    verbs: [list, watch]
  - apiGroups: ["batch"]
    resources: ["cronjobs","jobs"]
    verbs: [list, watch]
  - apiGroups: ["policy"]
    resources: ["poddisruptionbudgets"]
    verbs: [list, watch]
  - apiGroups: ["autoscaling"]
    resources: ["horizontalpodautoscalers"]
    verbs: [list, watch]
  - apiGroups: ["keda.sh"]
    resources: ["scaledobjects"]
    verbs: [list, watch]
  - apiGroups: ["argoproj.io"]
    resources: ["rollouts"]
    verbs: [list, watch]
  - apiGroups: ["apps.openshift.io"]
    resources: ["deploymentconfigs"]
    verbs: [list, watch]
  # The earlier templates of StatefulSets and DaemonSets, to which a rollback may return.
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list, watch]
  - apiGroups: [openreports.io]
    resources: [reports]
    resourceNames: [seaworthy]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [wgpolicyk8s.io]
    resources: [policyreports]
    resourceNames: [seaworthy]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [seaworthy]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources:
      - validatingwebhookconfigurations
    resourceNames: [seaworthy]
    verbs: [patch]
---
# Source: seaworthy/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: seaworthy
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: "seaworthy"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: seaworthy
subjects:
  - kind: ServiceAccount
    namespace: "seaworthy"
    name: seaworthy
---
# Source: seaworthy/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: "seaworthy"
  name: seaworthy
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: "seaworthy"
    app.kubernetes.io/version: "0.1.0"
# The server creates by server-side apply, so even `create` is limited to one name.
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [seaworthy]
    verbs: [get, create, patch, update]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [seaworthy-certificate]
    verbs: [get, create, patch, update]
---
# Source: seaworthy/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: "seaworthy"
  name: seaworthy
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: "seaworthy"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: seaworthy
subjects:
  - kind: ServiceAccount
    namespace: "seaworthy"
    name: seaworthy

---
# Source: seaworthy/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  namespace: "seaworthy"
  name: seaworthy
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: "seaworthy"
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: "seaworthy"
  ports:
    - name: https
      port: 443
      targetPort: https

---
# Source: seaworthy/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: "seaworthy"
  name: seaworthy
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: "seaworthy"
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: seaworthy
      app.kubernetes.io/instance: "seaworthy"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: seaworthy
        app.kubernetes.io/name: seaworthy
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: seaworthy
      enableServiceLinks: false
      # The server needs up to 27 s to drain.
      terminationGracePeriodSeconds: 30
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: seaworthy
              app.kubernetes.io/instance: "seaworthy"
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: seaworthy
              app.kubernetes.io/instance: "seaworthy"
      # The user, 65532, comes from the image, which leaves OpenShift free to assign another.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: webhook
          image: "localhost/seaworthy-webhook:0.1.0"
          args:
            - --listen=:10250
            - --metrics-listen=:8080
            - --mode=warn
            - --own-namespace=seaworthy
            - --name=seaworthy
            - --config=/etc/seaworthy/config/seaworthy.yaml
            - --profiles=/etc/seaworthy/config/profiles.yaml
          env:
            - name: SEAWORTHY_LOG
              value: info
          ports:
            - name: https
              containerPort: 10250
            - name: metrics
              containerPort: 8080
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
            limits:
              memory: 256Mi
            requests:
              cpu: 50m
              memory: 96Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/seaworthy/config, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: seaworthy

---
# Source: seaworthy/templates/registration.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: seaworthy
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: "seaworthy"
    app.kubernetes.io/version: "0.1.0"
webhooks:
  - name: validate.seaworthy.internal
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 3
    clientConfig:
      service:
        namespace: "seaworthy"
        name: seaworthy
        port: 443
        path: /validate
    failurePolicy: Ignore
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["seaworthy","kube-system","kube-public","kube-node-lease"]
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
    rules:
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: ["replicationcontrollers","replicationcontrollers/scale"]
        scope: Namespaced
      - apiGroups: ["apps"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: ["daemonsets","deployments","replicasets","statefulsets","deployments/scale","replicasets/scale","statefulsets/scale"]
        scope: Namespaced
      - apiGroups: ["batch"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: ["cronjobs","jobs"]
        scope: Namespaced
      - apiGroups: ["policy"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: ["poddisruptionbudgets"]
        scope: Namespaced
      - apiGroups: ["autoscaling"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: ["horizontalpodautoscalers"]
        scope: Namespaced
      - apiGroups: ["keda.sh"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: ["scaledobjects"]
        scope: Namespaced
      - apiGroups: ["argoproj.io"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: ["rollouts","rollouts/scale"]
        scope: Namespaced
      - apiGroups: ["apps.openshift.io"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: ["deploymentconfigs","deploymentconfigs/scale"]
        scope: Namespaced
      - apiGroups: [flowcontrol.apiserver.k8s.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [flowschemas]
        scope: Cluster
  # Selects only the dry run by which the server checks that it can be reached.
  - name: self-check.seaworthy.internal
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 3
    clientConfig:
      service:
        namespace: "seaworthy"
        name: seaworthy
        port: 443
        path: /validate
    failurePolicy: Ignore
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: "seaworthy"
    objectSelector:
      matchLabels:
        seaworthy/self-check: "true"
    rules:
      - apiGroups: [coordination.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [leases]
        scope: Namespaced
