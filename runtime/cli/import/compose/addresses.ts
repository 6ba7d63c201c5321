// Fixed addresses, which only a network that is the project's own can have.
import { numberToAddress, overlaps, rangeOf } from '../../../../resources/addresses.ts';
import { network as range } from '../../../../resources/schema/quantities.ts';
import type { Service } from '../draft.ts';
import type { Field } from '../field.ts';
import type { Project } from './project.ts';

/** Whether a service has an address of its own on this network. */
export function hasAddresses({ draft }: Project, key: string): boolean {
  return draft.services.some(({ field }) => {
    const networks = field.get('networks');
    const use = networks?.isMap ? networks.children.find((it) => it.key === key) : undefined;
    return use?.children.some((it) => it.key === 'ipv4_address');
  });
}

/** The first IPv4 range. Any other stays unread, and so is listed. */
export function subnetOf({ draft, adopts }: Project, network: Field | undefined): string | undefined {
  const ipam = network?.get('ipam');
  const driver = ipam?.get('driver');
  if (driver && driver.text() !== 'default') draft.notes.add('dropped', driver, 'no driver chooses addresses');
  let subnet: string | undefined;
  for (const entry of ipam?.get('config')?.items() ?? []) {
    const written = subnet ? undefined : range.safeParse(entry.get('subnet')?.text()).data;
    if (!written) {
      draft.notes.add('dropped', entry.dismiss(), 'a network has one range, of IPv4', 'Write it as 172.30.0.0/24.');
      continue;
    }
    subnet = written;
    const [gateway, dynamic] = [entry.get('gateway'), entry.get('ip_range')];
    const first = numberToAddress(rangeOf(subnet).first + 1);
    if (gateway && gateway.text() !== first) draft.notes.add('dropped', gateway, `the gateway is ${first}`);
    if (dynamic) draft.notes.add('differs', dynamic, 'a container without an address gets any that is free');
    const fix = 'Import with --out, run `compose down` without --volumes, and lift the suspension.';
    if (adopts) draft.notes.add('blocks', entry, `the project's own network has ${subnet} until it is removed`, fix);
  }
  return subnet;
}

/** `names` has what the module calls each of the project's networks. */
export function carryAddresses({ draft }: Project, service: Service, names: Map<string, string>): void {
  for (const [key, use] of service.field.get('networks')?.named() ?? []) {
    const name = names.get(key)!;
    const subnet = draft.networks[name]?.subnet;
    const address = subnet && use.get('ipv4_address');
    if (!address) continue;
    if (overlaps(subnet, address.text())) draft.extend(service, address, 'addresses', { [name]: address.text() });
    else draft.notes.add('dropped', address, `it is not in ${subnet}`);
  }
}
