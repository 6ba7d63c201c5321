import type { ContainerShape } from '../shapes/container.ts';
import type { Shape } from '../shapes/shape.ts';
import { defineIndex } from '../stage.ts';
import { defineRecord } from './record.ts';

/** An instance's containers, under the instance's key. An instance that never had one has no backend. */
export interface Backend {
  node: string;
  assignment: string;
  /** The release that is up and healthy. */
  running?: string;
  /** The install has asked for the data to itself, and no container is left on it. */
  halted?: true;
  /** The last lineup that came up healthy. */
  good?: Lineup;
  /** The lineup that is being rolled out, or that failed. */
  next?: Lineup;
  /** Why `next` failed. */
  failure?: { message: string; shape: string; logs?: string[] };
  /** By container, where it takes requests. Never one that has yet to be healthy. */
  addresses: Record<string, Listener>;
  /** Containers that are no longer declared, until their host has removed them. */
  leftovers: { id: string; exclusive: boolean }[];
  /** Each `address:port` that requests may still be under way to, and when to stop waiting for them. */
  drain?: { dials: string[]; until: number };
  /** When a first container began to wait for the node to tell its runtime the resolver. */
  heldSince?: number;
  /** The assignment's other instances wait while this is set. */
  turn?: 'rolling' | 'failed';
}

export interface Listener {
  shape: string;
  address: string;
  /** By endpoint. */
  ports: Record<string, number>;
}

/** The containers of one release, as shapes. */
export interface Lineup {
  release: string;
  /** Changes when anything else here does. */
  revision: string;
  /** The install's `migrated` when it was cleared. */
  migrated: string;
  containers: Record<string, { shape: ContainerShape; prerequisites: Shape[]; ports: Record<string, number> }>;
}

export type BackendState =
  | 'waiting'
  | 'queued'
  | 'fetching'
  | 'closing'
  | 'starting'
  | 'switching'
  | 'draining'
  | 'running'
  | 'halted'
  | 'rolledBack'
  | 'failed'
  | 'withdrawing'
  | 'emptying'
  | 'stopped';

export const backends = defineRecord<Backend>({ name: 'backend', rank: 7, writer: 'containers' });

/** By assignment, the instances that the others wait for. */
export const backendsByTurn = defineIndex(backends, ({ assignment, turn }) => (turn ? [assignment] : []));
