import { defineRecord } from '../sdk/record.ts';

/** The mesh's names as data for every node, under the one key `mesh`. */
export interface Zone {
  nodes: number;
  routes: number;
}

export const zones = defineRecord<Zone>({ name: 'zone', rank: 8, writer: 'resolver', declaresShapes: true });

/** How one node resolves names, under the node's name. */
export interface Resolution {
  /** The runtime has the resolver, or trying has failed or taken too long: a first container need wait no longer. */
  settled: boolean;
  /** Where its resolver answers, if it holds one. */
  address?: string;
  /** The address of a resolver that was removed, while Docker may still hand it out. */
  former?: string;
  /** The runtime that is being given the resolver, and since when. */
  runtime?: { name: 'docker' | 'podman'; since: number };
}

export const resolutions = defineRecord<Resolution>({
  name: 'resolution',
  rank: 8,
  writer: 'resolver',
  declaresShapes: true,
});

/** One node's tunnel and filter, under the node's name. */
export interface Peering {
  node: string;
  /** Set while it is on the overlay. `through` is the hub that it reaches the nodes without a direct path by. */
  overlay?: { address: string; through?: string };
  /** Set while it holds the filter: what is open, such as `5432/tcp from mesh`. */
  open?: string[];
}

export const peerings = defineRecord<Peering>({ name: 'peering', rank: 8, writer: 'network', declaresShapes: true });
