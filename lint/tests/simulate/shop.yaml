apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
spec:
  replicas: 6
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {app: cart}
      containers:
        - name: app
          image: cart:1.4
          resources:
            requests: {cpu: 500m, memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cart
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: cart}
