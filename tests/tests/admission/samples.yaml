apiVersion: v1
kind: Pod
metadata:
  name: everything
  labels: {app.kubernetes.io/name: everything, tier: ""}
  annotations: {Example.com/Note: "any text"}
  finalizers: [example.com/keep]
spec:
  serviceAccountName: default
  hostname: every-thing
  subdomain: all-things
  restartPolicy: OnFailure
  activeDeadlineSeconds: 600
  terminationGracePeriodSeconds: 20
  shareProcessNamespace: true
  nodeSelector: {disk-type: ssd}
  os: {name: linux}
  dnsPolicy: None
  dnsConfig: {nameservers: [10.0.0.10], searches: [shop.svc.cluster.local], options: [{name: ndots, value: "2"}]}
  hostAliases: [{ip: 10.0.0.7, hostnames: [old-db.internal]}]
  readinessGates: [{conditionType: example.com/registered}]
  schedulingGates: [{name: example.com/quota}]
  imagePullSecrets: [{name: pull-secret}]
  securityContext:
    runAsUser: 1000
    fsGroup: 2000
    supplementalGroups: [3000]
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: Localhost, localhostProfile: profiles/app.json}
    sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]
  tolerations:
    - {key: dedicated, operator: Equal, value: batch-jobs, effect: NoSchedule}
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
  initContainers:
    - {name: set-up, image: "tools", command: [sh, -c, "true"]}
    - name: side-car
      image: proxy:latest
      restartPolicy: Always
      startupProbe: {tcpSocket: {port: 15000}, failureThreshold: 30}
  containers:
    - name: app
      image: example.com/shop/app:1.4
      ports: [{name: http-web, containerPort: 8080, hostPort: 8080}, {containerPort: 53, protocol: UDP}]
      resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]
      resources:
        requests: {cpu: 0.5, example.com/device: 1}
        limits: {memory: 1024Mi, example.com/device: 1, hugepages-2Mi: 4Mi}
      env:
        - {name: MODE, value: fast}
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: TIER, valueFrom: {fieldRef: {fieldPath: "metadata.labels['tier']"}}}
        - {name: LIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
        - {name: TOKEN, valueFrom: {secretKeyRef: {name: app-secret, key: token, optional: true}}}
      envFrom: [{prefix: APP_, configMapRef: {name: app-settings}}]
      livenessProbe: {httpGet: {port: http-web, httpHeaders: [{name: X-Probe, value: live}]}, terminationGracePeriodSeconds: 5}
      readinessProbe: {grpc: {port: 9000}, successThreshold: 2}
      lifecycle: {preStop: {sleep: {seconds: 10}}, postStart: {exec: {command: [warm]}}}
      securityContext:
        allowPrivilegeEscalation: false
        privileged: false
        capabilities: {drop: [ALL]}
        appArmorProfile: {type: RuntimeDefault}
      volumeMounts:
        - {name: scratch-space, mountPath: /tmp, mountPropagation: HostToContainer}
        - {name: settings, mountPath: /etc/app, subPath: app, readOnly: true, recursiveReadOnly: IfPossible}
      volumeDevices: [{name: raw-disk, devicePath: /dev/raw}]
  volumes:
    - {name: scratch-space, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
    - {name: bare}
    - {name: raw-disk, persistentVolumeClaim: {claimName: raw-disk}}
    - {name: settings, configMap: {name: app-settings, defaultMode: 292, items: [{key: app.ini, path: app/app.ini, mode: 256}]}}
    - {name: keys, secret: {secretName: app-secret}}
    - {name: host, hostPath: {path: /var/log, type: Directory}}
    - {name: share, nfs: {server: files.internal, path: /exports}}
    - {name: store, csi: {driver: secrets.example.com, readOnly: true}}
    - name: own
      ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
    - name: facts
      downwardAPI:
        items:
          - {path: labels, fieldRef: {fieldPath: metadata.labels}}
          - {path: cpu, resourceFieldRef: {containerName: app, resource: requests.cpu, divisor: 1m}}
    - name: mixed
      projected:
        sources:
          - serviceAccountToken: {path: token, audience: vault, expirationSeconds: 600}
          - configMap: {name: app-settings, items: [{key: ca.crt, path: ca.crt}]}
---
apiVersion: v1
kind: Pod
metadata: {generateName: on-host-}
spec:
  hostNetwork: true
  automountServiceAccountToken: false
  containers: [{name: app, image: "app@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef", ports: [{containerPort: 9100}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: spread-out}
spec:
  minReadySeconds: 5
  progressDeadlineSeconds: 300
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}}
  selector: {matchExpressions: [{key: app, operator: In, values: [spread-out]}]}
  template:
    metadata: {labels: {app: spread-out}}
    spec:
      serviceAccount: old-style
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: cores, operator: Gt, values: ["4"]}, {key: spot, operator: DoesNotExist}]
              - matchFields: [{key: metadata.name, operator: In, values: [node-a]}]
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 10, preference: {matchExpressions: [{key: disk, operator: In, values: [ssd]}]}}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                namespaces: [other-team]
                labelSelector: {matchLabels: {app: spread-out}}
                matchLabelKeys: [pod-template-hash]
      topologySpreadConstraints:
        - {maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor, labelSelector: {}}
      containers: [{name: app, image: "app:1", resources: {limits: {cpu: "0.0001"}}, env: [], args: []}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: data-base}
spec:
  serviceName: data-base
  ordinals: {start: 1}
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: "db:1", volumeMounts: [{name: own-data, mountPath: /data}]}]
  volumeClaimTemplates:
    - metadata: {name: own-data}
      spec: {accessModes: [ReadWriteOncePod], storageClassName: fast-ssd, resources: {requests: {storage: 10Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-agent}
spec:
  updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      containers: [{name: agent, image: "agent:1", ports: [{containerPort: 9100, hostPort: 9100}]}]
---
apiVersion: v1
kind: ReplicationController
metadata: {name: old-style}
spec:
  template:
    metadata: {labels: {app: old}}
    spec: {containers: [{name: app, image: "app:1"}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: in-shards}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 2
  backoffLimitPerIndex: 1
  ttlSecondsAfterFinished: 60
  podFailurePolicy:
    rules:
      - {action: FailJob, onExitCodes: {containerName: work, operator: In, values: [42]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  template:
    metadata: {labels: {app: shards}}
    spec: {restartPolicy: Never, containers: [{name: work, image: "work:1"}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: work, image: "work:1"}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: every-night}
spec:
  schedule: "*/15 1-3,22 * jan-jun MON"
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec: {restartPolicy: OnFailure, containers: [{name: work, image: "work:1"}]}
---
apiVersion: v1
kind: Service
metadata: {name: front-door}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  loadBalancerClass: example.com/internal
  loadBalancerSourceRanges: [10.0.0.0/8]
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http-web, appProtocol: http}, {name: dns, port: 53, protocol: UDP}]
---
apiVersion: v1
kind: Service
metadata: {name: head-less}
spec: {clusterIP: None, selector: {app: db}, publishNotReadyAddresses: true}
---
apiVersion: v1
kind: Service
metadata: {name: else-where}
spec: {type: ExternalName, externalName: db.example.com}
---
apiVersion: v1
kind: Endpoints
metadata: {name: by-hand}
subsets: [{addresses: [{ip: 10.0.0.7}], ports: [{name: sql, port: 5432}]}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop-front}
spec:
  ingressClassName: internal-nginx
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: static-files}}
  tls: [{hosts: ["*.example.com"], secretName: shop-tls}]
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: /api, pathType: Prefix, backend: {service: {name: shop-api, port: {name: http}}}}
          - {pathType: ImplementationSpecific, backend: {service: {name: shop-web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: only-shop}
spec:
  podSelector: {matchLabels: {app: db}}
  ingress: [{from: [{namespaceSelector: {}, podSelector: {matchLabels: {app: web}}}], ports: [{port: sql}]}]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}], ports: [{port: 5000, endPort: 5010}]}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: by-everything}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 10
  behavior: {scaleDown: {stabilizationWindowSeconds: 60, selectPolicy: Min, policies: [{type: Pods, value: 1, periodSeconds: 60}]}}
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
    - {type: ContainerResource, containerResource: {name: memory, container: app, target: {type: AverageValue, averageValue: 1Gi}}}
    - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 1k}}}
    - {type: External, external: {metric: {name: queue}, target: {type: Value, value: 30}}}
    - type: Object
      object: {describedObject: {apiVersion: v1, kind: Service, name: web}, metric: {name: hits}, target: {type: Value, value: 10}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: by-default}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 25%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: web}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: from-snapshot}
spec:
  accessModes: [ReadWriteOnce]
  volumeMode: Block
  resources: {requests: {storage: 1.5Gi}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: last-night}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local-disk}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /mnt/disk}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-a]}]}]}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast-ssd}
provisioner: disks.example.com
parameters: {type: ssd}
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app-settings}
immutable: true
data: {app.ini: "a=1"}
binaryData: {logo.png: aGVsbG8=}
---
apiVersion: v1
kind: Secret
metadata: {name: shop-tls}
type: kubernetes.io/tls
data: {tls.crt: aGVsbG8=}
stringData: {tls.key: hello}
---
apiVersion: v1
kind: Secret
metadata: {name: pull-secret}
type: kubernetes.io/dockerconfigjson
data: {.dockerconfigjson: eyJhdXRocyI6e319}
---
apiVersion: v1
kind: Namespace
metadata: {name: other-team, labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/enforce-version: v1.30}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: sizes}
spec:
  limits:
    - {type: Container, min: {cpu: 10m}, max: {memory: 4Gi}, default: {cpu: 500m}, maxLimitRequestRatio: {memory: 4}}
    - {type: Pod, max: {cpu: 8}}
    - {type: PersistentVolumeClaim, max: {storage: 100Gi}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: for-high}
spec:
  hard: {requests.cpu: 10, limits.memory: 20Gi, pods: 30}
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 10000000
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "team:reader"}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  - {nonResourceURLs: [/metrics], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "team:reader"}
roleRef: {kind: ClusterRole, name: "team:reader"}
subjects: [{kind: Group, name: team}, {kind: ServiceAccount, name: the-robot, namespace: shop}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: checker}
webhooks:
  - name: check.example.com
    sideEffects: None
    timeoutSeconds: 5
    admissionReviewVersions: [v1]
    clientConfig: {service: {namespace: shop, name: checker, path: /check}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
