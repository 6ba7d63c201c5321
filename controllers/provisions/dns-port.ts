import { isIPv4 } from 'node:net';
import type { BoundEndpoint } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { holderOf } from '../../resources/records/seat.ts';
import type { PublishedPort } from '../../resources/shapes/container.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { RESOLVED_STUB } from '../../resources/upstreams.ts';
import { inAssignment, type Subject, ReleaseError } from './subject.ts';

const DNS = 53;

/** Our resolver and systemd-resolved have port 53 on addresses of their own, so an app gets it on all the others. */
export function besideResolver(view: View, subject: Subject, ports: PublishedPort[]): PublishedPort[] {
  if (!ports.some(({ port }) => port === DNS)) return ports;
  const holds = holderOf(view, 'mesh-resolver', subject.node) !== undefined;
  const isInner = ({ machinePort, reach }: BoundEndpoint): boolean =>
    machinePort === DNS && (reach === 'machine' || reach === 'mesh');
  const [inner] = Object.entries(subject.endpoints).find(([, endpoint]) => isInner(endpoint)) ?? [];
  if (holds && inner) {
    throw new ReleaseError(
      'PortTaken',
      `The mesh's resolver has port 53 on the loopback and mesh addresses of ${subject.node}.`,
      {
        fix: 'Give it `reach: lan` or `public`, which use the other addresses, or another `port`.',
        at: inAssignment(subject, 'endpoints', inner),
      },
    );
  }
  const { addresses, resolved } = view.derive(addressesOf, subject.node);
  if ((!holds && !resolved) || addresses.length === 0) return ports;
  return ports.flatMap((it) =>
    it.port === DNS && !it.address ? addresses.map((address) => ({ ...it, address })) : it,
  );
}

function addressesOf(view: View, node: string): { addresses: string[]; resolved: boolean } {
  const profile = view.get(profiles, node)?.profile;
  const resolved = profile?.listening.some(({ port, address }) => port === DNS && address === RESOLVED_STUB) ?? false;
  return { addresses: profile?.addresses?.filter((address) => isIPv4(address)) ?? [], resolved };
}
