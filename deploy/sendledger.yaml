# The settings that compose.yaml and kustomization.yaml mount. docs/configure.md lists the rest.
from: Example <no-reply@example.com>
providers:
  main:
    type: infrai
    apiKey: ${INFRAI_API_KEY}
# Mail from apps that send by SMTP. Beyond a private network, give tls: { cert, key } in place of allowPlain.
smtp:
  port: 2587
  allowPlain: true
