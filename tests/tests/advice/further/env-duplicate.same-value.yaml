apiVersion: apps/v1
kind: Deployment
metadata: {name: cart}
spec:
  replicas: 2
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers:
        - name: app
          image: cart:1.4
          env:
            - {name: DB, value: prod}
            - {name: MODE, value: web}
            - {name: DB, value: prod}
