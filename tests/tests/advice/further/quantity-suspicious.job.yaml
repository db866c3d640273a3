apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: app
          image: cart:1.4
          resources: {limits: {memory: 400m}}
