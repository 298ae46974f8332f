# What the web and worker pods have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: each
spec:
  template:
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
          envFrom:
            - configMapRef:
                name: sendledger-environment
            - secretRef:
                name: sendledger
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: settings
              mountPath: /srv/sendledger/sendledger.yaml
              subPath: sendledger.yaml
            # A layout of your own is mounted as the settings are, at /srv/sendledger/templates/layout.liquid.
            - name: template-welcome
              mountPath: /srv/sendledger/templates/welcome
      volumes:
        - name: template-welcome
          configMap:
            name: sendledger-template-welcome
        - name: settings
          configMap:
            name: sendledger-settings
