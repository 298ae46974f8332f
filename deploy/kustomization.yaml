# kubectl create secret generic sendledger \
#   --from-literal=DATABASE_URL=... --from-literal=SENDLEDGER_SECRET=... --from-literal=INFRAI_API_KEY=...
# kubectl create secret tls sendledger-tls --cert=... --key=...   (only for mail by SMTP)
# kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - kubernetes/deployment.yaml
  - kubernetes/service.yaml

images:
  - name: sendledger
    newName: registry.example.com/sendledger
    newTag: 0.3.0

# A generated name changes with its content, which replaces the pods. The settings keep theirs, and are reloaded.
configMapGenerator:
  - name: sendledger-settings
    files: [sendledger.yaml]
    options: { disableNameSuffixHash: true }
  # One for each template, since a ConfigMap holds no folders. kubernetes/deployment.yaml mounts each.
  - name: sendledger-template-welcome
    files:
      - templates/welcome/en.subject.liquid
      - templates/welcome/en.html.liquid
      - templates/welcome/en.text.liquid
      - templates/welcome/sample.json
  - name: sendledger-environment
    literals: [SENDLEDGER_URL=https://sendledger.example.com]
