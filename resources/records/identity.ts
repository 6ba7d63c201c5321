import type { Condition, RecordRef } from '../sdk/conditions.ts';
import { defineRecord } from '../sdk/record.ts';

/** What an instance id keeps until it is purged, whether or not anything is assigned under it. */
export interface AppIdentity {
  /** By variable. */
  secrets: Record<string, GeneratedSecret>;
  /** Every provider that holds data of this id. At most one of each provision is `current`. */
  bindings: Binding[];
  /** By provision, why it has no provider to use. */
  unmet: Record<string, Condition>;
  /** The nodes where its data lies. */
  nodes: string[];
  /** By node. Absent in an identity of the first release. */
  copies?: Record<string, Copy>;
  /** By node, how often its copy was given up or purged. What ran against an earlier one is void. */
  rounds?: Record<string, number>;
  /** By node, the instances that may not take up a copy yet. */
  arrivals?: Record<string, Arrival>;
  /** How often it has been purged. What others remember of an earlier epoch is void. */
  epoch: number;
  /** The last purge request that was answered, and how. */
  purge?: { at: number; refusal?: Condition; kept?: string[] };
}

/** An id's data on one node. */
export interface Copy {
  /** Its data directories. The module's programs may keep more in the id's folder. */
  paths: string[];
  /** `marked` once its host has written its identity beside it, which a host of the first release does not. */
  seen?: 'present' | 'marked';
  /** No instance uses it. */
  left?: {
    since: number;
    usedAt?: number;
    measured?: true;
    bytes?: number;
    /** The request to purge it that is being served, and the last that was refused. */
    purging?: number;
    refused?: { at: number; refusal: Condition };
  };
  /** The node on which the id went on without it, so that it is an older copy. */
  succeededOn?: string;
}

export interface Arrival {
  since: number;
  /** What must end first. */
  after?: RecordRef;
  /** The id of its hold, and the nodes of the data that it would go without. */
  hold?: string;
  newer?: string[];
}

export interface GeneratedSecret {
  sealed: string;
  /** The last rotation request that it has served. */
  rotated?: number;
}

export interface Binding {
  provision: string;
  current: boolean;
  /** The provider's assignment, as it was last called. Its id is what counts. */
  provider: string;
  providerId: string;
  /** By the consumer's node, the provider's. */
  nodes: Record<string, string>;
  /** By each node where the provider was asked to grant it, the provider's epoch at the time. */
  used: Record<string, number>;
  /** Its database and users are named after this. */
  name: string;
  /** Rises with each rotation, which makes a new user, so that the old one works until the consumer has moved. */
  generation: number;
  password: GeneratedSecret;
}

export type IdentityState = 'kept' | 'closing' | 'purging' | 'purged';

export const appIdentities = defineRecord<AppIdentity>({
  name: 'vault',
  title: 'identity',
  rank: 4.5,
  writer: 'provisions',
  declaresShapes: true,
  irreplaceable: true,
});

export function databaseOf({ name }: Binding): string {
  return `db_${name}`;
}

export function userOf({ name, generation }: Binding): string {
  return `u${generation}_${name}`;
}

/** The subject of a request to rotate a generated variable, or the credentials of a provision. */
export function rotationSubject(id: string, name: string): string {
  return `${id}.${name}`;
}
