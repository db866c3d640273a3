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
      containers:
        - name: app
          image: registry.example.com/cart:1.4
          resources:
            requests: {cpu: 200m, memory: 768Mi}
            limits: {memory: 768Mi}
