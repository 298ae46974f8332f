# The settings that compose.yaml and kustomization.yaml mount. docs/configure.md lists the rest.
from: Example <no-reply@example.com>
providers:
  main:
    type: infrai
    apiKey: ${INFRAI_API_KEY}
