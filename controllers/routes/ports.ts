import { active, instancesByNode } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { nodes } from '../../resources/records/node.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { DEFAULT_RELAY_PORT } from './compose.ts';

/** Of the ports that a node's proxy could want, those that something else has, each with who that is. */
export function rivalsForPorts(view: View, node: string): Record<number, string> {
  const wanted = [80, 443, view.get(nodes, node)?.spec.ingress.port ?? DEFAULT_RELAY_PORT];
  const rivals: Record<number, string> = {};
  for (const { port, protocol, process, ours } of view.get(profiles, node)?.profile.listening ?? []) {
    if (protocol === 'tcp' && !ours && wanted.includes(port)) rivals[port] = process ?? 'another program';
  }
  for (const { value } of view.find(instancesByNode, node)) {
    for (const { machinePort = 0, protocol } of Object.values(active(value)?.endpoints ?? {})) {
      if (protocol === 'tcp' && wanted.includes(machinePort))
        rivals[machinePort] = `the assignment ${value.assignment}`;
    }
  }
  return rivals;
}
