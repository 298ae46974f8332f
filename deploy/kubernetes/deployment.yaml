# One Deployment for the API and the engine, since Kubernetes puts no order on the rollouts of two.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sendledger
spec:
  replicas: 2
  # Two versions must never share a ledger, so every old pod ends before a new one starts.
  strategy:
    type: Recreate
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: sendledger
  template:
    metadata:
      labels: *labels
    spec:
      # Longer than the longest send timeout, so that a rollout leaves no outcome unknown.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: sendledger
          image: sendledger
          args: [serve]
          env:
            - name: SENDLEDGER_CONFIG
              value: /srv/sendledger/settings/sendledger.yaml
          envFrom:
            - configMapRef:
                name: sendledger-environment
            - secretRef:
                name: sendledger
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
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # Whole folders, since a file that is mounted by subPath never changes, and a reload would find nothing new.
            - name: settings
              mountPath: /srv/sendledger/settings
            - name: secrets
              mountPath: /run/secrets/sendledger
            # A layout of your own is mounted by subPath, at /srv/sendledger/templates/layout.liquid.
            - name: template-welcome
              mountPath: /srv/sendledger/templates/welcome
            - name: tls
              mountPath: /srv/sendledger/tls
      volumes:
        - name: template-welcome
          configMap:
            name: sendledger-template-welcome
        - name: settings
          configMap:
            name: sendledger-settings
        - name: secrets
          secret:
            secretName: sendledger
        - name: tls
          secret:
            secretName: sendledger-tls
            optional: true
