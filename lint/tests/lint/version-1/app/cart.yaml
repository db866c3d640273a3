apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers:
        - name: app
          image: registry.example/cart:1.4
          resources:
            requests: {cpu: 200m, memory: 700Mi}
            limits: {memory: 700Mi}
        - name: proxy # seaworthy: ignore[requests-missing]
          image: registry.example/proxy:2.0
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: cart}
spec:
  minAvailable: 80%
  selector: {matchLabels: {app: cart}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: accepted}
spec: {maxUnavailable: 0, selector: {matchLabels: {app: accepted}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: excluded, labels: {tier: batch}}
spec: {maxUnavailable: 0, selector: {matchLabels: {app: excluded}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: annotated
  annotations: {seaworthy/ignore: pdb-blocks-eviction, seaworthy/ignore-reason: moved by an operator}
spec: {maxUnavailable: 0, selector: {matchLabels: {app: annotated}}}
