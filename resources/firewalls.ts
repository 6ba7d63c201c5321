// A packet must pass the machine's own firewall as well as ours. We never change that one, but say what it needs.
import { BRIDGE_PREFIX } from './shapes/container.ts';

export const firewalls = ['ufw', 'firewalld'] as const;
export type Firewall = (typeof firewalls)[number];

export interface Traffic {
  /** From this runtime's containers to the machine, its resolver included. */
  containers?: 'docker' | 'podman';
  /** The tunnel's UDP port, and with it all that arrives through the tunnel. */
  tunnel?: number;
  /** Such as `443/tcp`. */
  ports?: string[];
}

/** One shell line that lets this traffic in, for good. */
export function allowCommand(firewall: Firewall, { containers, tunnel, ports = [] }: Traffic): string {
  const bridges = containers ? [`${BRIDGE_PREFIX}+`, `${containers}0`] : [];
  const tunnels = tunnel ? ['mesh0'] : [];
  const open = [...new Set([...(tunnel ? [`${tunnel}/udp`] : []), ...ports])];
  if (firewall === 'ufw') {
    // Docker passes its containers' forwarded traffic ahead of ufw's rules, and Podman may not.
    const routed = [...(containers === 'podman' ? bridges : []), ...tunnels];
    return [
      ...[...bridges, ...tunnels].map((link) => `ufw allow in on ${link}`),
      ...routed.map((link) => `ufw route allow in on ${link}`),
      ...open.map((port) => `ufw allow ${port.replace('-', ':')}`),
    ].join(' && ');
  }
  // Both runtimes put their own bridges in a zone that admits all, which a reload can make firewalld forget.
  const readmit = { docker: 'systemctl restart docker', podman: 'podman network reload --all' };
  return [
    ...tunnels.map((link) => `firewall-cmd --permanent --zone=trusted --add-interface=${link}`),
    ...(open.length > 0 ? [`firewall-cmd --permanent ${open.map((port) => `--add-port=${port}`).join(' ')}`] : []),
    'firewall-cmd --reload',
    ...(containers ? [readmit[containers]] : []),
  ].join(' && ');
}
