import { overlaps } from '../../resources/addresses.ts';
import { type Condition, notReady } from '../../resources/conditions.ts';
import { profiles } from '../../resources/records/link.ts';
import { nodes, settingsOf } from '../../resources/records/node.ts';
import type { View } from '../../resources/stage.ts';

/** What a node's profile says about its links and ports. */
export interface Surroundings {
  sshPorts: number[];
  /** Bridges such as br-lan, which are named like Docker's and lead outside. */
  uplinks: string[];
  rangeInUse?: Condition;
  portTaken?: Condition;
}

export function surroundings(view: View, name: string): Surroundings | undefined {
  const profile = view.get(profiles, name)?.profile;
  if (!profile) return undefined;
  const { network, overlayPort } = settingsOf(view);
  const site = view.get(nodes, name)?.spec.site;
  const used = [...profile.networks, ...(site ? [{ range: site.address, interface: `its site ${site.name}` }] : [])];
  // A VPN's halves of the whole address space stand for a default route.
  const clash = used.find(({ range }) => !/\/[0-7]$/.test(range) && overlaps(range, network));
  const rival = profile.listening.find(({ port, protocol, ours }) => port === overlayPort && protocol === 'udp' && !ours);
  const links = new Set(profile.networks.map((it) => it.interface));
  return {
    sshPorts: profile.sshPorts.filter((port) => Number.isInteger(port) && port > 0 && port < 65536),
    uplinks: [...links].filter((link) => link.startsWith('br-') && !/^br-[0-9a-f]{12}$/.test(link)).sort(),
    rangeInUse:
      clash &&
      notReady('RangeInUse', `The mesh's network ${network} overlaps ${clash.range}, which ${name} uses on ${clash.interface}`, {
        fix: 'Set `network` in the Mesh to a range that no node uses.',
      }),
    portTaken:
      rival &&
      notReady('PortTaken', `The tunnel's UDP port ${overlayPort} on ${name} is taken by ${rival.process ?? 'another tunnel'}`, {
        fix: 'Stop that, or set `overlayPort` in the Mesh.',
      }),
  };
}
