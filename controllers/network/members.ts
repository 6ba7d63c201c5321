import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { peerings } from '../../resources/records/network.ts';
import { nodes } from '../../resources/records/node.ts';
import { holderOf, seatsByName } from '../../resources/records/seat.ts';
import type { View } from '../../resources/sdk/stage.ts';

/** A node on the overlay, as its peers need to know it. */
export interface Member {
  name: string;
  key: string;
  address: string;
  endpoint?: string;
  site?: { name: string; address: string };
}

export interface Membership {
  members: Member[];
  /** By node, why it is left out. */
  clashes: Record<string, Condition>;
}

export function isWireguardKey(text: unknown): text is string {
  return typeof text === 'string' && /^[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$/.test(text);
}

/** WireGuard silently gives a key or an address to the last peer that names it, so only one of those is listed. */
export function membership(view: View): Membership {
  const all = view.find(seatsByName, 'mesh-overlay').flatMap(({ value }) => memberOf(view, value.holder?.node) ?? []);
  const clashes = new Map<string, Condition>();
  const owners = new Map<string, string>();
  for (const member of contenders(view, all)) {
    const claims = claimsOf(member);
    const taken = claims.find(({ claim }) => owners.has(claim));
    if (taken) clashes.set(member.name, clashOf(member.name, owners.get(taken.claim)!, taken));
    else for (const { claim } of claims) owners.set(claim, member.name);
  }
  return { members: all.filter(({ name }) => !clashes.has(name)), clashes: Object.fromEntries(clashes) };
}

export function clashesOf(view: View): Record<string, Condition> {
  return view.derive(membership).clashes;
}

/** The holder of mesh-hub, if the nodes behind NAT can dial it. */
export function usableHub(view: View): string | undefined {
  const name = holderOf(view, 'mesh-hub')?.node;
  return view.derive(membership).members.find((member) => member.name === name && member.endpoint)?.name;
}

/** Two nodes without an endpoint that are not at this site, which is enough to name one other than oneself. */
export function hiddenElsewhere(view: View, site: string): string[] {
  const found: string[] = [];
  for (const member of view.derive(membership).members) {
    if (!member.endpoint && member.site?.name !== site && found.push(member.name) === 2) break;
  }
  return found;
}

function memberOf(view: View, name: string | undefined): Member | undefined {
  const node = name === undefined ? undefined : view.get(nodes, name);
  const key = node?.facts?.keys.wireguard;
  if (!node || node.leaving || !isWireguardKey(key)) return undefined;
  const { endpoint, site } = node.spec;
  const atSite = site && { name: site.name, address: site.address.split('/')[0]! };
  return { name: node.name, key, address: node.address, endpoint, site: atSite };
}

/** The members that share a claim. Those on the overlay come first, so that a newcomer loses, and of those the hub. */
function contenders(view: View, members: Member[]): Member[] {
  const counts = new Map<string, number>();
  for (const { claim } of members.flatMap(claimsOf)) counts.set(claim, (counts.get(claim) ?? 0) + 1);
  const rank = ({ name }: Member): number =>
    (view.get(peerings, name)?.overlay ? 0 : 2) + (holderOf(view, 'mesh-hub')?.node === name ? 0 : 1);
  return members
    .filter((member) => claimsOf(member).some(({ claim }) => counts.get(claim) !== 1))
    .sort((a, b) => rank(a) - rank(b));
}

interface Claim {
  claim: string;
  what: string;
  /** Below `spec`. */
  field?: string[];
}

function claimsOf({ key, address, endpoint, site }: Member): Claim[] {
  return [
    { claim: `key ${key}`, what: 'the same WireGuard key' },
    { claim: `address ${address}`, what: `the address ${address}`, field: ['address'] },
    ...(endpoint ? [{ claim: `endpoint ${endpoint}`, what: `the endpoint ${endpoint}`, field: ['endpoint'] }] : []),
    ...(site
      ? [
          {
            claim: `site ${site.name} ${site.address}`,
            what: `${site.address} at ${site.name}`,
            field: ['site', 'address'],
          },
        ]
      : []),
  ];
}

function clashOf(name: string, other: string, { what, field }: Claim): Condition {
  const message = `${name} is left off the overlay: it and ${other} both have ${what}`;
  if (!field) {
    return notReady('KeyClash', message, {
      fix: `One is a copy of the other. Delete /var/lib/mesh/keys on ${name}, and restart its host.`,
    });
  }
  const orNone = field[0] === 'endpoint' ? ', or none if it is behind NAT' : '';
  return notReady('AddressClash', message, {
    fix: `Give one of them another \`${field.join('.')}\`${orNone}.`,
    at: { kind: 'Node', name, path: ['spec', ...field] },
  });
}
