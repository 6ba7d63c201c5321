import type { Declaration } from '../declaration.ts';
import type { Digest } from '../digest.ts';
import { defineRecord } from '../sdk/record.ts';

/** By node. The link sends `declaration`, with its secrets opened, unless the record has a hold. */
export interface Merged {
  declaration: Declaration;
  /** By shape id, the records that ensure it, as `type/key`. */
  owners: Record<string, string[]>;
  conflicts: Conflict[];
  /** Tokens of removals that there is no need to send, because another owner remains. */
  moot: string[];
  /** The restore since which the host has been found to agree with us, or the operator has confirmed. */
  checked?: number;
}

/** A shape that was left out because `owner` already has its target, differently, or its host is too old for it. */
export interface Conflict {
  id: string;
  digest: Digest;
  owner: string;
  /** The key that the host would ignore. */
  unknownKey?: string;
}

export const declarations = defineRecord<Merged>({ name: 'declaration', rank: 9, writer: 'link' });

/** By node: the little that controllers need to know of its declaration. `Ready` is about what every node gets. */
export interface Delivery {
  conflicts: Conflict[];
  /** Tokens of the removals that are done. */
  settled: string[];
}

export const deliveries = defineRecord<Delivery>({ name: 'delivery', rank: 10, writer: 'link', live: true });
