import type { Family } from '../family.ts';
import { selinuxMode } from '../selinux.ts';
import { dnf } from './dnf.ts';
import { obstacles } from './obstacles.ts';

export const family: Family = {
  packages: () => dnf,
  builtInPackages: {
    // Only Fedora itself has Docker. Containers find each other by name through aardvark-dns.
    'docker.io': ['podman', 'aardvark-dns'],
    'dnsmasq-base': ['dnsmasq'],
    iproute2: ['iproute'],
    'iputils-ping': ['iputils'],
    'util-linux': ['util-linux'],
    // WireGuard is in the kernel.
    'wireguard-go': [],
  },
  trustStore: {
    anchors: '/etc/pki/ca-trust/source/anchors',
    update: 'update-ca-trust',
    bundle: '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  },
  obstacles,

  // The policy lets systemd run nothing from /var/lib, and confines Caddy and dnsmasq to their packages' folders. What
  // is started through an ordinary program in /usr/bin runs as unconfined_service_t.
  servicePrefix: (root) => (selinuxMode(root) ? ['/usr/bin/env'] : []),

  notes(root) {
    if (!selinuxMode(root)) return [];
    return [
      "SELinux is on. The mesh's services run unconfined, and its own folders are labelled for containers.",
      'A path of the machine under `volumes` needs the option `z` or `Z`.',
      'Meshwright is not tested under SELinux: if something is denied, `ausearch -m avc -ts recent` on the node says what.',
    ];
  },
};
