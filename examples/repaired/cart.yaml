# The budget lets one pod go at a time, and the memory limit covers the startup peak.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: shop
spec:
  replicas: 3
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
      annotations:
        seaworthy/startup: '{"app": {"cpu": "2", "memory": "900Mi", "readySeconds": 45}}'
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: cart}
      containers:
        - name: app
          image: registry.example.com/cart:1.4
          resources:
            requests: {cpu: 200m, memory: 1080Mi}
            limits: {memory: 1080Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cart
  namespace: shop
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: cart}
