apiVersion: mesh/v1
kind: Module
metadata: {name: dnsmasq}
spec:
  description: The resolver that gives the machine and its containers the mesh's names
  claims: [mesh-resolver]
  packages:
    - {debian: dnsmasq-base, arch: dnsmasq, alpine: dnsmasq}
    - iproute2
