import { networkInterfaces } from 'node:os';
import { compare } from '../../resources/digest.ts';
import type { Profile } from '../../resources/profile.ts';
import { BRIDGE_PREFIX } from '../../resources/shapes/container.ts';
import { addressOf, rowsOf, textOrNone } from './proc.ts';

const INNER_BRIDGE = /^(docker0|docker_gwbridge|br-[0-9a-f]{12}|(podman|cni-|veth|virbr|lx[cd]br|incusbr).*)$/;

/** The ranges that the machine routes, but for its default route and our own links. */
export function networksInUse(table = textOrNone('/proc/net/route')): Profile['networks'] {
  const routes = rowsOf(table).flatMap(([link = '', destination = '', , , , , , mask = '']) => {
    const length = parseInt(mask, 16).toString(2).replaceAll('0', '').length;
    // A VPN takes the default route as two halves, which claim no range either.
    return length <= 1 || isOurLink(link) ? [] : [{ range: `${addressOf(destination)}/${length}`, interface: link }];
  });
  const distinct = new Map(routes.map((route) => [`${route.range} ${route.interface}`, route]));
  return [...distinct].sort(([a], [b]) => compare(a, b)).map(([, route]) => route);
}

/** The machine's addresses on our bridges and tunnel. */
export function ourAddresses(): string[] {
  return Object.entries(networkInterfaces()).flatMap(([link, addresses = []]) =>
    isOurLink(link) ? addresses.map(({ address }) => address) : [],
  );
}

function isOurLink(name: string): boolean {
  return name === 'mesh0' || name === 'meshdns' || name.startsWith(BRIDGE_PREFIX);
}

/** The smallest MTU among the links with a default route, where that is below Ethernet's 1500. */
export function smallMtu(read = textOrNone): number | undefined {
  const sizes = rowsOf(read('/proc/net/route'))
    .filter(
      ([link = '', destination, , , , , , mask]) =>
        destination === '00000000' && mask === destination && !isOurLink(link),
    )
    .map(([link]) => parseInt(read(`/sys/class/net/${link}/mtu`)));
  const least = Math.min(...sizes.filter((size) => size >= 576));
  return least < 1500 ? least : undefined;
}

/** The IPv4 addresses at which others reach the machine: not those of loopback, our links or containers' bridges. */
export function outerAddresses(): string[] {
  const isInner = (link: string): boolean => isOurLink(link) || INNER_BRIDGE.test(link);
  return Object.entries(networkInterfaces())
    .flatMap(([link, addresses = []]) => (isInner(link) ? [] : addresses))
    .flatMap(({ family, internal, address }) => (family === 'IPv4' && !internal ? address : []))
    .filter((address) => !address.startsWith('169.254.'))
    .sort(compare);
}
