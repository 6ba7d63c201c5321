import { overlaps } from '../../resources/addresses.ts';
import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import type { Firewall } from '../../resources/firewalls.ts';
import { profiles } from '../../resources/records/link.ts';
import { nodes, settingsOf } from '../../resources/records/node.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { RESOLVED_STUB, withoutTailscale } from '../../resources/upstreams.ts';
import { isAddress, isDomain } from './dnsmasq.ts';

/** What a node's profile says about DNS. */
export interface Inputs {
  /** Where all other names go. */
  upstreams: string[];
  /** The same with Tailscale's resolver left in, as the first release had them. */
  allUpstreams: string[];
  /** They are the machine's own, and not the Mesh's or systemd-resolved's. */
  follows: boolean;
  /** Those that the machine had. */
  former: string[];
  /** The link's host, if that is a name. */
  linkName?: string;
  search: string[];
  /** The machine's look-ups go through systemd-resolved, which stays in charge of them. */
  resolved: boolean;
  firewall?: Firewall;
  portTaken?: Condition;
  addressTaken?: Condition;
}

export function inputs(view: View, name: string): Inputs | undefined {
  const profile = view.get(profiles, name)?.profile;
  const node = view.get(nodes, name);
  if (!profile || !node) return undefined;
  const ours = ['127.0.0.1', node.address];
  const { resolved, search, upstreams: before } = profile.dns;
  const { upstreams: chosen, link } = settingsOf(view);
  const usable = (upstream: string): boolean => isAddress(upstream) && !ours.includes(upstream);
  // Through its stub we follow what systemd-resolved learns from DHCP and VPNs.
  const own = resolved ? [RESOLVED_STUB] : before.filter(usable);
  const former = withoutTailscale(own);
  const host = URL.canParse(link) ? new URL(link).hostname : '';
  // A socket without a process was closed while the host looked, as ours is at each restart.
  const rival = profile.listening.find(
    ({ port, address, process, ours: mine }) =>
      port === 53 && process && !mine && [...ours, '0.0.0.0', '::', '*'].includes(address),
  );
  const clash = profile.networks.find(({ range }) => !/\/[0-7]$/.test(range) && overlaps(range, node.address));
  return {
    upstreams: chosen.length > 0 ? chosen.filter(usable) : former,
    allUpstreams: chosen.length > 0 ? chosen.filter(usable) : own,
    follows: chosen.length === 0 && !resolved,
    former,
    linkName: isDomain(host) && !isAddress(host) ? host : undefined,
    search: search.filter(isDomain),
    resolved,
    firewall: profile.firewall,
    portTaken:
      rival &&
      notReady('PortTaken', `Port 53 on ${name} is taken by ${rival.process}, at ${rival.address}`, {
        fix:
          `Stop it, or have it listen on neither ${ours.join(' nor ')}. To keep it as the resolver, ` +
          `take ${name} out of the assignment that holds mesh-resolver, and have it read /etc/mesh/names.conf.`,
      }),
    addressTaken:
      clash &&
      notReady(
        'RangeInUse',
        `The resolver's address ${node.address} lies in ${clash.range}, on ${clash.interface} of ${name}`,
        {
          fix: 'Set `network` in the Mesh to a range that no node uses.',
        },
      ),
  };
}
