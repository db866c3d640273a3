# A web tier that does not recover from a lost zone, and that crash-loops now and then.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  namespace: shop
  annotations:
    seaworthy/flaky: "true"
spec:
  replicas: 6
  selector:
    matchLabels: {app: storefront}
  template:
    metadata:
      labels: {app: storefront}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {app: storefront}
      containers:
        - name: app
          image: registry.example.com/storefront:2.1
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 256Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: storefront
  namespace: shop
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: storefront}
