apiVersion: mesh/v1
kind: Module
metadata: {name: authority}
spec:
  description: Anchors the mesh's root certificate in the machine's trust store, for as long as it is assigned.
  packages: [ca-certificates]
