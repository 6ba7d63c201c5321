import { addressToNumber, numberToAddress, rangeOf } from '../../resources/addresses.ts';
import { digestOfBytes } from '../../resources/digest.ts';
import type { ModuleSpec } from '../../resources/kinds/index.ts';
import { own } from './subject.ts';

/** On a network with a `subnet`. One that the module does not give follows from the name, so that it stays put. */
export function addressOn({ containers }: ModuleSpec, network: string, subnet: string, container: string): string {
  const { first, last } = rangeOf(subnet);
  // The first is the network's and the second its gateway's.
  const [lowest, count] = [first + 2, last - first - 2];
  const members = Object.keys(containers).filter((name) => containers[name]!.networks?.includes(network));
  const given = (name: string): string | undefined => own(containers[name]!.addresses ?? {}, network);
  const taken = new Set(members.flatMap((name) => (given(name) ? [addressToNumber(given(name)!)] : [])));
  for (const name of members.filter((it) => !given(it)).sort()) {
    let index = parseInt(digestOfBytes(name).slice(0, 8), 16) % count;
    while (taken.has(lowest + index) && taken.size < count) index = (index + 1) % count;
    if (name === container) return numberToAddress(lowest + index);
    taken.add(lowest + index);
  }
  return given(container)!;
}
