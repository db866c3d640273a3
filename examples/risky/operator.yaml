# A controller that throttles itself, and that the scheduler knows nothing about.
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
            - --kube-api-qps=5
            - --kube-api-burst=10
