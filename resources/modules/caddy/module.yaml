apiVersion: mesh/v1
kind: Module
metadata: {name: caddy}
spec:
  description: Brings Caddy. Where mesh-proxy is held, the mesh runs it as a service of its own, which serves routes.
  claims: [mesh-proxy]
  packages: [caddy]
