import type { Profile } from '../../resources/profile.ts';
import { run } from '../program.ts';
import { isLoopback } from './ssh.ts';

/** The ports of DHCP, NTP, mDNS and LLMNR, which a freshly installed system has open too. */
const SYSTEM_PORTS = [68, 123, 323, 546, 5353, 5355];

export interface Evidence extends Pick<Profile, 'listening' | 'sshPorts'> {
  containers: string[];
  /** The link's, where the control plane runs on this very machine. */
  linkPort?: number;
  firewall: boolean;
}

/** What a machine is already doing, a phrase each. */
export function busyWith({ listening, sshPorts, containers, linkPort, firewall }: Evidence): string[] {
  const ports = new Map<string, Set<string>>();
  for (const { port, protocol, address, process = 'a program', ours } of listening) {
    const isResolver = port === 53 && !address.startsWith('127.0.0.5');
    const usual =
      SYSTEM_PORTS.includes(port) ||
      sshPorts.includes(port) ||
      port === linkPort ||
      (isLoopback(address) && !isResolver);
    if (!ours && !usual)
      ports.set(process, (ports.get(process) ?? new Set<string>()).add(protocol === 'udp' ? `${port}/udp` : `${port}`));
  }
  const some =
    containers.length > 5
      ? `${containers.slice(0, 5).join(', ')} and ${containers.length - 5} more`
      : containers.join(', ');
  return [
    ...[...ports].map(
      ([process, open]) => `${process} listens on ${open.size > 1 ? 'ports' : 'port'} ${[...open].join(', ')}`,
    ),
    ...(containers.length > 0 ? [`it has containers of its own: ${some}`] : []),
    ...(firewall ? ['it has a firewall of its own'] : []),
  ];
}

/** Whether anything but our own table turns away what arrives. */
export async function hasFirewall(): Promise<boolean> {
  const [nft, iptables] = await Promise.all([run(['nft', 'list', 'chains']), run(['iptables', '-S', 'INPUT'])]);
  const tables = nft.stdout.split(/^table /m).filter((table) => !/^\w+ mesh/.test(table));
  return (
    tables.some((table) => /^inet firewalld|hook input .*policy drop/.test(table)) ||
    /^-P INPUT DROP|-j (DROP|REJECT)/m.test(iptables.stdout)
  );
}
