# A JVM service. Its budget blocks every drain, and its limits were sized from steady use.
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
      containers:
        - name: app
          image: registry.example.com/cart:1.4
          resources:
            requests: {cpu: 200m, memory: 768Mi}
            limits: {memory: 768Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cart
  namespace: shop
spec:
  minAvailable: 80%
  selector:
    matchLabels: {app: cart}
