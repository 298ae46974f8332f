# kubectl create secret generic sendledger \
#   --from-literal=DATABASE_URL=... --from-literal=SENDLEDGER_SECRET=... --from-literal=INFRAI_API_KEY=...
# kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - kubernetes/web.yaml
  - kubernetes/worker.yaml

images:
  - name: sendledger
    newName: registry.example.com/sendledger
    newTag: 0.2.0

# A generated name changes with its content, so a change of settings rolls the pods.
configMapGenerator:
  - name: sendledger-settings
    files: [sendledger.yaml]
  # One for each template, since a ConfigMap holds no folders. kubernetes/pod.yaml mounts each.
  - name: sendledger-template-welcome
    files:
      - templates/welcome/en.subject.liquid
      - templates/welcome/en.html.liquid
      - templates/welcome/en.text.liquid
      - templates/welcome/sample.json
  - name: sendledger-environment
    literals: [SENDLEDGER_URL=https://sendledger.example.com]

patches:
  - path: kubernetes/pod.yaml
    target:
      kind: Deployment
