# The ways of naming a part that no rule's bad example shows.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: references, namespace: shop}
spec:
  serviceName: peers
  selector: {matchLabels: {app: references}}
  template:
    metadata: {labels: {app: references}}
    spec:
      serviceAccountName: runner
      containers:
        - name: app
          image: example.com/app:1
          envFrom: [{secretRef: {name: token}}, {configMapRef: {name: settings}}]
          resource: {limits: {cpu: 1}}
          resources: {request: {cpu: 1}, limits: {mem: 1Gi}}
          startupProbe: {httpGet: {port: absent}}
          livenessProbe: {httpGet: {port: absent}}
          readinessProbe: {httpGet: {port: absent}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: no-target, namespace: shop}
spec: {scaleTargetRef: {kind: Deployment, name: gone}, maxReplicas: 3}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: by-container, namespace: shop}
spec:
  scaleTargetRef: {kind: StatefulSet, name: references}
  maxReplicas: 3
  metrics:
    - type: ContainerResource
      containerResource: {name: memory, container: app, target: {type: Utilization, averageUtilization: 80}}
---
apiVersion: v1
kind: Service
metadata: {name: references, namespace: shop}
spec: {selector: {app: references}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sizes
  namespace: shop
  annotations: {seaworthy/startup: '{"app": {"cpu": "2", "memory": "900Mi"}}'}
spec:
  replicas: 3
  selector: {matchLabels: {app: sizes}}
  template:
    metadata:
      labels: {app: sizes}
      annotations: {karpenter.sh/do-not-disrupt: "true", cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}
    spec:
      resources: {requests: {cpu: 500, memory: 2Gi}, limits: {memory: 1Gi}}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}
      containers:
        - {name: app, image: "example.com/app:1", resources: {limits: {cpu: 500m, memory: 512Mi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: bare, namespace: shop}
spec:
  containers: [{name: app, image: "example.com/app:1"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: system, namespace: kube-system}
spec:
  selector: {matchLabels: {app: system}}
  template:
    metadata: {labels: {app: system}}
    spec:
      containers:
        - name: server
          image: example.com/kube-apiserver:1
          args: [--enable-priority-and-fairness=false]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: storage, namespace: shop}
spec:
  selector: {matchLabels: {app: storage}}
  template:
    metadata: {labels: {app: storage}}
    spec:
      volumes: [{name: cache, emptyDir: {}}]
      containers: [{name: app, image: "example.com/app:1"}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: invalid, namespace: shop}
spec: {minAvailable: "1", maxUnavailable: 120%, selector: {matchLabels: {app: sizes}}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: dangling}
spec: {priorityLevelConfiguration: {name: absent}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: late}
spec:
  matchingPrecedence: 9500
  priorityLevelConfiguration: {name: exempt}
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {namespace: shop, name: operator}}]
      resourceRules: [{verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"]}]
