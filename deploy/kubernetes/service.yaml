apiVersion: v1
kind: Service
metadata:
  name: sendledger
spec:
  selector:
    app.kubernetes.io/name: sendledger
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
  name: sendledger
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: sendledger
