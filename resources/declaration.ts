import type { Declared } from './shapes/shape.ts';

export const DECLARATION_VERSION = 1;

/** All that one host is told. It removes only what `removals` lists. */
export interface Declaration {
  version: number;
  /** The mesh's identity. */
  mesh: string;
  node: string;
  /** Rises with each change. A host refuses a lower one. */
  serial: number;
  /** In the order of their ids. */
  shapes: Declared[];
  removals: Removal[];
  /** Ranges that the host's own subnets must stay out of. */
  reserved: string[];
}

/** Confirmed by a report of `removed` whose digest is the token, also when there was nothing to remove. */
export interface Removal {
  id: string;
  token: string;
}
