import { isIP } from 'node:net';
import { numberToAddress, overlaps, rangeOf } from '../../resources/addresses.ts';
import { BRIDGE_POOLS } from '../../resources/bridge-pools.ts';
import { profiles } from '../../resources/records/link.ts';
import { type Node, nodes, settingsOf } from '../../resources/records/node.ts';
import type { Route } from '../../resources/records/route.ts';
import { holderOf } from '../../resources/records/seat.ts';
import type { View } from '../../resources/sdk/stage.ts';

const RUNTIME_BRIDGE = /^(docker\d+|br-[0-9a-f]{12}|(cni-)?podman\d+)$/;

/** The source addresses from which the proxy on `front` takes a route's requests. Nothing means any. */
export function callersOf(view: View, front: string, members: Route[]): string[] | undefined {
  if (members.every(({ reach }) => reach === 'public')) return undefined;
  const ranges = members.flatMap(({ reach, node }) => {
    if (reach === 'machine') return node === front ? view.derive(onMachine, front) : seenFrom(view, front, node);
    const site = reach === 'lan' ? view.get(nodes, node)?.spec.site?.address : undefined;
    return site ? [network(site)] : [];
  });
  const wide = members.some(({ reach }) => reach !== 'machine');
  return [...new Set([...(wide ? [...view.derive(onMachine, front), ...view.derive(inMesh, front)] : []), ...ranges])];
}

/** Whether every other node's requests reach `front` through the tunnel. */
export function allOnOverlay(view: View, front: string): boolean {
  return view.derive(inMesh, front).every((range) => range === settingsOf(view).network);
}

/** The machine itself and its containers. */
function onMachine(view: View, name: string): string[] {
  const networks = view.get(profiles, name)?.profile.networks ?? [];
  const bridges = networks.filter((it) => RUNTIME_BRIDGE.test(it.interface)).map(({ range }) => network(range));
  const foreign = networks.filter((it) => !RUNTIME_BRIDGE.test(it.interface)).map(({ range }) => range);
  const node = view.get(nodes, name);
  const own = node ? [...(holderOf(view, 'mesh-overlay', name) ? [node.address] : []), ...directAddresses(node)] : [];
  // The whole pool, so that a container on a new network is let in from its first request.
  const pools = BRIDGE_POOLS.map((pool) => without(pool, [...foreign, settingsOf(view).network]));
  return ['127.0.0.0/8', '::1', ...own, ...(pools.find((pool) => pool.length > 0) ?? []), ...bridges.sort()];
}

/** The other nodes. One that does not share the overlay with `front` is known only by its own addresses. */
function inMesh(view: View, front: string): string[] {
  const tunnelled = holderOf(view, 'mesh-overlay', front) !== undefined;
  const others = view
    .derive(directOnes, tunnelled ? 'outside the overlay' : 'all')
    .filter(({ name }) => name !== front);
  const site = view.get(nodes, front)?.spec.site?.name;
  const direct = others.flatMap((other) => [other.endpoint, other.site === site ? other.siteAddress : undefined]);
  return [...(tunnelled ? [settingsOf(view).network] : []), ...direct.filter((it): it is string => isIP(it ?? '') > 0)];
}

function directOnes(view: View, which: string) {
  return view.list(nodes).flatMap(({ value: { name, spec, facts } }) => {
    if (which !== 'all' && (!facts || holderOf(view, 'mesh-overlay', name))) return [];
    return [{ name, endpoint: spec.endpoint, site: spec.site?.name, siteAddress: spec.site?.address.split('/')[0] }];
  });
}

function seenFrom(view: View, front: string, name: string): string[] {
  const node = view.get(nodes, name);
  if (!node) return [];
  const tunnelled = holderOf(view, 'mesh-overlay', front) && holderOf(view, 'mesh-overlay', name);
  const direct = directAddresses(node);
  // Caddy takes an empty list for a mistake.
  return tunnelled ? [node.address] : direct.length > 0 ? direct : ['0.0.0.0/32'];
}

function directAddresses({ spec }: Node): string[] {
  return [spec.endpoint ?? '', spec.site?.address.split('/')[0] ?? ''].filter((address) => isIP(address));
}

function network(cidr: string): string {
  if (cidr.includes(':')) return cidr;
  const { first, bits } = rangeOf(cidr);
  return `${numberToAddress(first)}/${bits}`;
}

/** The parts of a range that overlap none of the others. */
function without(range: string, others: string[]): string[] {
  const clashing = others.filter((other) => overlaps(range, other));
  if (clashing.length === 0) return [range];
  const { first, bits } = rangeOf(range);
  if (clashing.some((other) => rangeOf(other).bits <= bits)) return [];
  const halves = [first, first + 2 ** (31 - bits)].map((start) => `${numberToAddress(start)}/${bits + 1}`);
  return halves.flatMap((half) => without(half, clashing));
}
