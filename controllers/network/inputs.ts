import { overlaps } from '../../resources/addresses.ts';
import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { profiles } from '../../resources/records/link.ts';
import { nodes, settingsOf } from '../../resources/records/node.ts';
import type { View } from '../../resources/sdk/stage.ts';

/** What a node's profile says about its links and ports. */
export interface Inputs {
  sshPorts: number[];
  /** Bridges such as br-lan, which are named like Docker's and lead outside. */
  uplinks: string[];
  rangeInUse?: Condition;
  portTaken?: Condition;
}

export function inputs(view: View, name: string): Inputs | undefined {
  const profile = view.get(profiles, name)?.profile;
  if (!profile) return undefined;
  const { network, overlayPort, link } = settingsOf(view);
  const site = view.get(nodes, name)?.spec.site;
  const dialled = /^https:\/\/([\d.]+)(:|$)/.exec(link)?.[1];
  const used = [
    ...profile.networks.map(({ range, interface: device }) => ({ range, use: `on ${device}` })),
    ...(site ? [{ range: site.address, use: `at its site ${site.name}` }] : []),
    ...(dialled ? [{ range: dialled, use: 'to reach the control plane' }] : []),
  ];
  // A VPN's halves of the whole address space stand for a default route.
  const clash = used.find(({ range }) => !/\/[0-7]$/.test(range) && overlaps(range, network));
  const rival = profile.listening.find(
    ({ port, protocol, ours }) => port === overlayPort && protocol === 'udp' && !ours,
  );
  const devices = new Set(profile.networks.map((it) => it.interface));
  return {
    sshPorts: profile.sshPorts.filter((port) => Number.isInteger(port) && port > 0 && port < 65536),
    uplinks: [...devices].filter((device) => /^br-(?![0-9a-f]{12}$)/.test(device)).sort(),
    rangeInUse:
      clash &&
      notReady('RangeInUse', `The mesh's network ${network} overlaps ${clash.range}, which ${name} uses ${clash.use}`, {
        fix: 'Set `network` in the Mesh to a range that no node uses.',
      }),
    portTaken:
      rival &&
      notReady(
        'PortTaken',
        `The tunnel's UDP port ${overlayPort} on ${name} is taken by ${rival.process ?? 'another tunnel'}`,
        {
          fix: 'Stop that, or set `overlayPort` in the Mesh.',
        },
      ),
  };
}
