# The settings that compose.yaml and kustomization.yaml mount. docs/configure.md lists the rest.
from: Example <no-reply@example.com>
providers:
  main:
    type: infrai
    apiKey: ${INFRAI_API_KEY}
# Mail from apps that send by SMTP. Their password is an API key, so it needs a certificate:
# in deploy/tls for Compose, and in the Secret sendledger-tls for Kubernetes.
# smtp:
#   port: 2587
#   tls: { cert: tls/tls.crt, key: tls/tls.key }
