import { compare } from '../../resources/digest.ts';
import type { Reach } from '../../resources/kinds/index.ts';
import { instancesByNode, machinePorts } from '../../resources/records/instance.ts';
import { nodes, settingsOf } from '../../resources/records/node.ts';
import { proxyPorts } from '../../resources/records/proxy.ts';
import type { Tools, View } from '../../resources/sdk/stage.ts';
import { inputs } from './inputs.ts';

export interface Opening {
  port: number;
  protocol: 'tcp' | 'udp';
  from: Reach;
}

/** What is on the machine needs no opening. Narrowest first. */
const reaches: Reach[] = ['mesh', 'lan', 'public'];

/** Each port that a node's filter admits, once, with the widest reach that anything asks for. */
export function openingsOf(view: View, name: string, tools: Tools): Opening[] {
  const node = view.get(nodes, name);
  if (!node) return [];
  const { link, overlayPort } = settingsOf(view);
  const { ssh, firewall, endpoint } = node.spec;
  const ours = [...ofInstances(view, name), ...view.derive(proxyPorts, name).map(({ port, from }) => tcp(port, from))];
  const listening = view.derive(inputs, name)?.sshPorts ?? [];
  const sshPorts = ssh.port ? [ssh.port] : listening.length > 0 ? listening : [22];
  // The control plane may move to any node. Where a port is an instance's, the link is not on it.
  const linkPorts = [...portOf(tools.listen), ...(hostOf(link) === endpoint ? portOf(link) : [])].filter(
    (port) => !ours.some((it) => it.port === port && it.protocol === 'tcp' && it.bound),
  );
  return widest([
    ...ours,
    ...firewall,
    ...sshPorts.map((port) => tcp(port, ssh.from ?? 'public')),
    ...linkPorts.map((port) => tcp(port, 'public')),
    { port: overlayPort, protocol: 'udp', from: 'public' },
  ]);
}

type Requested = Opening & { bound?: true };

function ofInstances(view: View, node: string): Requested[] {
  return view.find(instancesByNode, node).flatMap(({ value: { admitted } }) => {
    if (!admitted || admitted.suspend) return [];
    const bound = Object.values(admitted.endpoints).flatMap((endpoint): Requested[] => {
      const { protocol, reach, behindProxy } = endpoint;
      // It is the route that is public, and not the plain HTTP port behind it.
      const from = behindProxy && reach === 'public' ? 'mesh' : reach;
      return machinePorts(endpoint).map((port) => ({ port, protocol, from, bound: true }));
    });
    return [...bound, ...admitted.module.spec.firewall];
  });
}

function widest(requested: Opening[]): Opening[] {
  const byPort = new Map<string, Opening>();
  for (const { port, protocol, from } of requested) {
    const known = byPort.get(`${port}/${protocol}`);
    const isWider = reaches.indexOf(from) > (known ? reaches.indexOf(known.from) : -1);
    if (isWider) byPort.set(`${port}/${protocol}`, { port, protocol, from });
  }
  return [...byPort.values()].sort((a, b) => a.port - b.port || compare(a.protocol, b.protocol));
}

function tcp(port: number, from: Reach): Requested {
  return { port, protocol: 'tcp', from };
}

function asUrl(address: string): URL | undefined {
  const url = address.includes('://') ? address : `https://${address}`;
  return URL.canParse(url) ? new URL(url) : undefined;
}

function hostOf(address: string): string | undefined {
  return asUrl(address)?.hostname.replace(/^\[|\]$/g, '');
}

function portOf(address: string): number[] {
  const url = asUrl(address);
  return url ? [Number(url.port || 443)] : [];
}
