import { addressToNumber, numberToAddress, overlaps, rangeOf } from '../../resources/addresses.ts';
import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { nodes } from '../../resources/records/node.ts';
import { resources } from '../../resources/records/resource.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';

const nodesByAddress = defineIndex(nodes, ({ address }) => [address]);
const askingFor = defineIndex(resources.Node, ({ spec, deleted }) =>
  spec.address && deleted === undefined ? [spec.address] : [],
);

export interface Allocation {
  /** Absent only when the network is full. */
  address?: string;
  refusal?: Condition;
}

/** The address that it asks for, else the one that it has, else the first that nobody has or asks for. */
export function allocate(
  view: View,
  name: string,
  network: string,
  asked: string | undefined,
  has: string | undefined,
): Allocation {
  const { first, last } = rangeOf(network);
  const usable = (address: string): boolean => addressToNumber(address) > first && addressToNumber(address) < last;
  const at = { kind: 'Node' as const, name, path: ['spec', 'address'] };
  let refusal: Condition | undefined;
  if (asked) {
    const other = view.find(nodesByAddress, asked).find(({ key }) => key !== name)?.key;
    if (usable(asked) && !other) return { address: asked };
    const cause = other
      ? `${other} has it`
      : `it is ${overlaps(asked, network) ? 'at an end of' : 'outside'} the mesh's network, ${network}`;
    refusal = notReady(
      other ? 'AddressTaken' : 'AddressOutside',
      `${name} cannot have the address ${asked}: ${cause}.`,
      {
        fix: `Give it a free address in ${network}, or remove \`address\` to have one allocated.`,
        at,
      },
    );
  }
  if (has && usable(has)) return { address: has, refusal };

  const used = new Set([
    ...view.listUntracked(nodes).map(({ value }) => value.address),
    ...view.listUntracked(resources.Node).flatMap(({ key, value }) => askingFor.tags(value, key)),
  ]);
  for (let number = first + 1; number < last; number++) {
    if (!used.has(numberToAddress(number))) return { address: numberToAddress(number), refusal };
  }
  // Read to be visited again when an address comes free.
  view.list(nodes);
  const full = notReady('NetworkFull', `there is no free address for ${name} in ${network}.`, {
    fix: 'Give the Mesh a larger `network`.',
    at,
  });
  return { refusal: full };
}
