# A worker has no port to probe. /api/health on the web pods gives the age of each loop's last pass.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sendledger-worker
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: sendledger
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: sendledger
          image: sendledger
          args: [worker]
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 512Mi }
