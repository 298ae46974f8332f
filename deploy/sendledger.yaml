# The settings that compose.yaml and kustomization.yaml mount. docs/configure.md lists the rest.
from: Example <no-reply@example.com>
templates: /srv/sendledger/templates
providers:
  main:
    type: infrai
    # A file of deploy/secrets for Compose, and a key of the Secret sendledger for Kubernetes. docs/reload.md rotates it.
    apiKey: ${file:/run/secrets/sendledger/INFRAI_API_KEY}
# Mail from apps that send by SMTP. Their password is an API key, so it needs a certificate:
# in deploy/tls for Compose, and in the Secret sendledger-tls for Kubernetes.
# smtp:
#   port: 2587
#   tls: { cert: /srv/sendledger/tls/tls.crt, key: /srv/sendledger/tls/tls.key }
