import { HOST_CAPABILITY } from '../../resources/capability.ts';
import type { Removal } from '../../resources/declaration.ts';
import { compare } from '../../resources/digest.ts';
import type { Conflict, Merged } from '../../resources/records/declaration.ts';
import type { Operation } from '../../resources/sdk/record.ts';
import { unknownKey } from '../../resources/shapes/keys.ts';
import type { Declared } from '../../resources/shapes/shape.ts';

export interface Claim {
  owner: string;
  operation: Operation;
}

type Ensure = Operation & { op: 'ensure' };

/** Equal ensures merge, a differing one loses to the standing owner, and a removal waits for the last owner. */
export function merge(
  claims: Claim[],
  standing: Merged | undefined,
  capability: number,
): Omit<Merged, 'declaration'> & { shapes: Declared[]; removals: Removal[] } {
  const ensures = new Map<string, { owner: string; ensure: Ensure }[]>();
  for (const { owner, operation } of claims) {
    if (operation.op !== 'ensure') continue;
    ensures.set(operation.shape.id, [...(ensures.get(operation.shape.id) ?? []), { owner, ensure: operation }]);
  }
  const applied = new Map(standing?.declaration.shapes.map(({ id, digest }) => [id, digest]));
  const shapes: Declared[] = [];
  const owners: Record<string, string[]> = {};
  const conflicts: Conflict[] = [];
  for (const [id, rivals] of [...ensures].sort(([a], [b]) => compare(a, b))) {
    const earlier = rivals.filter(({ owner }) => standing?.owners[id]?.includes(owner));
    const winner = earlier.find(({ ensure }) => ensure.digest === applied.get(id)) ?? earlier[0] ?? rivals[0];
    if (!winner) continue;
    const { digest, shape } = winner.ensure;
    const key = capability < HOST_CAPABILITY ? unknownKey(shape, capability) : undefined;
    // The host keeps the version that it has.
    const kept = key ? standing?.declaration.shapes.find((it) => it.id === id) : { ...shape, digest };
    if (kept && !(key && unknownKey(kept, capability))) shapes.push(kept);
    if (key) conflicts.push({ id, digest, owner: winner.owner, unknownKey: key });
    owners[id] = rivals.filter(({ ensure }) => ensure.digest === digest).map(({ owner }) => owner);
    for (const { ensure } of rivals)
      if (ensure.digest !== digest) conflicts.push({ id, digest: ensure.digest, owner: winner.owner });
  }

  const removals = new Map<string, Removal>();
  const moot: string[] = [];
  for (const { operation } of claims) {
    if (operation.op !== 'remove') continue;
    const { id, token } = operation;
    if (ensures.has(id)) moot.push(token);
    // One token for each id is sent at a time. The next is confirmed at once, with nothing left to remove.
    else if (!removals.has(id)) removals.set(id, { id, token });
  }
  return { shapes, removals: [...removals.values()].sort((a, b) => compare(a.id, b.id)), owners, conflicts, moot };
}
