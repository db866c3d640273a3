apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cart
spec:
  minAvailable: 80%
  selector:
    matchLabels: {app: cart}
