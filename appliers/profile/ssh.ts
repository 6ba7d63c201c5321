import type { Profile } from '../../resources/profile.ts';
import { namesIn, textOrNone } from './proc.ts';

const SERVERS = ['sshd', 'dropbear'];

/** Where an SSH server listens, or is configured to: one that is stopped or socket-activated must not be shut out. */
export function sshPorts(root: string, listening: Profile['listening']): number[] {
  const folder = `${root}/etc/ssh/sshd_config.d`;
  const files = [
    `${root}/etc/ssh/sshd_config`,
    ...namesIn(folder)
      .filter((name) => name.endsWith('.conf'))
      .map((name) => `${folder}/${name}`),
  ];
  const config = files.map(textOrNone).join('\n');
  const configured = [...config.matchAll(/^\s*(?:Port[\s=]+|ListenAddress[\s=]+(?:[^\s:]+|\[\S+\]):)(\d+)/gim)].map(
    ([, port]) => Number(port),
  );
  // On loopback, sshd listens for its users' forwarded ports.
  const open = listening
    .filter(({ process = '', address }) => SERVERS.includes(process) && !isLoopback(address))
    .map(({ port }) => port);
  const ports = [...new Set([...(configured.length > 0 ? configured : [22]), ...open])];
  return ports.sort((a, b) => a - b);
}

export function isLoopback(address: string): boolean {
  return address.startsWith('127.') || address === '::1';
}
