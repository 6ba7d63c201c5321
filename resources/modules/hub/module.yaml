apiVersion: mesh/v1
kind: Module
metadata: {name: hub}
spec:
  description: Marks the node that forwards for nodes behind NAT, and serves the routes of relays
  claims: [mesh-hub, mesh-ingress]
