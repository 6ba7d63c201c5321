import type { Declaration } from '../../../resources/declaration.ts';
import { type Digest, digestOf } from '../../../resources/digest.ts';

/** What a declaration lets its node report on and fetch. */
export interface Entitlement {
  /** Of the declaration with its secrets sealed, so that it tells nothing of them. */
  digest: Digest;
  ids: Set<string>;
  blobs: Set<Digest>;
}

const known = new WeakMap<Declaration, Entitlement>();

export function entitlementOf(declaration: Declaration): Entitlement {
  const { shapes, removals } = declaration;
  const found = known.get(declaration) ?? {
    digest: digestOf(declaration),
    ids: new Set([...shapes, ...removals].map(({ id }) => id)),
    blobs: new Set(
      shapes.flatMap((shape) =>
        'content' in shape && typeof shape.content === 'object' && 'blob' in shape.content ? [shape.content.blob] : [],
      ),
    ),
  };
  known.set(declaration, found);
  return found;
}

export function admitsCaller(declaration: Declaration | undefined, id: string, caller: string): boolean {
  const shape = declaration?.shapes.find((candidate) => candidate.id === id);
  if (shape?.type !== 'action' || !('called' in shape.when)) return false;
  return shape.when.callers === 'all' || (shape.when.callers?.includes(caller) ?? false);
}
