import { networkInterfaces } from 'node:os';
import { compare } from '../../resources/digest.ts';
import type { Profile } from '../../resources/profile.ts';
import { BRIDGE_PREFIX } from '../../resources/shapes/container.ts';
import { addressOf, rowsOf, textOrNone } from './proc.ts';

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
