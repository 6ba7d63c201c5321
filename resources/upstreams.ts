// What the host and the resolver's controller agree on about a machine's own DNS servers.
import { RUN_FOLDER } from './network-layout.ts';

/** In resolv.conf's syntax. The resolver makes it and reads it, and the host keeps it current. */
export const LEARNED_UPSTREAMS = `${RUN_FOLDER}/upstreams`;

export const RESOLVED_STUB = '127.0.0.53';

/** Tailscale's resolver. It passes other names to the servers that it found in resolv.conf, which may be ours. */
export const MAGIC_DNS = ['100.100.100.100', 'fd7a:115c:a1e0::53'];

/** Tailscale's resolver is an upstream only where there is no other. */
export function withoutTailscale(servers: string[]): string[] {
  const others = servers.filter((server) => !MAGIC_DNS.includes(server));
  return others.length > 0 ? others : servers;
}
