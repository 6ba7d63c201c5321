apiVersion: mesh/v1
kind: Module
metadata: {name: wireguard}
spec:
  description: The tunnel between nodes, on mesh0
  claims: [mesh-overlay]
  packages:
    - wireguard-tools
    - iproute2
    # Clamps the segment size of connections that cross the tunnel, also where no filter is held.
    - nftables
    # For `mesh doctor`.
    - {debian: iputils-ping, arch: iputils, alpine: busybox}
    # Used only where the kernel has no WireGuard. Arch's kernels all do.
    - {debian: wireguard-go, arch: wireguard-tools, alpine: wireguard-go}
