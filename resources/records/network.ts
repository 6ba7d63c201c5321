import { defineRecord } from './record.ts';

/** How one node resolves names, under the node's name. */
export interface Resolution {
  /** The runtime has been told, or trying has failed or taken too long: a first container need wait no longer. */
  settled: boolean;
}

export const resolutions = defineRecord<Resolution>({ name: 'resolution', rank: 8, writer: 'resolver' });

/** One node's tunnel and filter, under the node's name. */
export interface Peering {
  node: string;
}

export const peerings = defineRecord<Peering>({ name: 'peering', rank: 8, writer: 'network' });
