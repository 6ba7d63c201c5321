apiVersion: mesh/v1
kind: Module
metadata: {name: runtime}
spec:
  description: Docker or Podman, by the OS, where no container runtime is found. It stays when the assignment goes.
  packages:
    - {debian: docker.io, arch: docker, alpine: podman}
