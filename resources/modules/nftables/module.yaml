apiVersion: mesh/v1
kind: Module
metadata: {name: nftables}
spec:
  description: The filter that enforces every reach and firewall rule
  claims: [mesh-filter]
  packages: [nftables]
