# The client has room to work, and the pod says what it needs.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: order-operator
  namespace: shop
spec:
  selector:
    matchLabels: {app: order-operator}
  template:
    metadata:
      labels: {app: order-operator}
    spec:
      containers:
        - name: manager
          image: registry.example.com/order-operator:0.9
          args:
            - --kube-api-qps=50
            - --kube-api-burst=100
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 128Mi}
