apiVersion: apps/v1
kind: Deployment
metadata:
  name: sendledger-web
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: sendledger
      app.kubernetes.io/component: web
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: sendledger
          image: sendledger
          args: [serve, --no-worker]
          ports:
            - name: http
              containerPort: 3000
            - name: smtp
              containerPort: 2587
          # Not /api/health: while the database is away, a pod should stay in service to answer 503 with Retry-After.
          readinessProbe:
            tcpSocket:
              port: http
            periodSeconds: 5
          lifecycle:
            # The Service goes on sending requests for a moment after a pod is told to stop.
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests: { cpu: 250m, memory: 384Mi }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: sendledger
spec:
  selector:
    app.kubernetes.io/name: sendledger
    app.kubernetes.io/component: web
  ports:
    - name: http
      port: 80
      targetPort: http
    - name: smtp
      port: 2587
      targetPort: smtp
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sendledger-web
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: sendledger
      app.kubernetes.io/component: web
