import type { ContainerShape, ImagePin } from '../shapes/container.ts';
import type { Shape } from '../shapes/shape.ts';
import { defineIndex } from '../sdk/stage.ts';
import { defineRecord } from '../sdk/record.ts';

/** An instance's containers, under the instance's key. An instance that never had one has no backend. */
export interface Backend {
  node: string;
  assignment: string;
  /** The release that is up and healthy. */
  running?: string;
  /** The install has asked for the data to itself, and no container is left on it. */
  halted?: true;
  /** The last container set that came up healthy. */
  good?: ContainerSet;
  /** The container set that is being rolled out, or that failed. */
  next?: ContainerSet;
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
  /** What the names of its images mean. */
  pins?: Pin[];
  /** The names that its host is finding the meaning of. The assignment's other instances wait for that. */
  resolving?: string[];
  /** An image other than the last good ones has been started since they were, and may have changed the data. */
  newerImage?: string;
  /** By container, the paths that its images have declared as volumes and its module has not. They are data too. */
  volumes?: Record<string, string[]>;
  /** By container, its last end, how many came in a row, and until when it is watched for another. */
  exits?: Record<string, { at: number; how: string; containerId?: string; count: number; until: number }>;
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
export interface ContainerSet {
  release: string;
  /** Changes when its containers do, but not for their pins and volumes. */
  revision: string;
  /** The install's `migrated` when it was cleared. */
  migrated: string;
  containers: Record<string, Member>;
  /** By container, the `inputs` of its release. */
  inputs?: Record<string, string | undefined>;
}

export interface Member {
  shape: ContainerShape;
  prerequisites: Shape[];
  /** By endpoint. */
  ports: Record<string, number>;
  /** As its host has reported them, where it has any: see `Backend`. */
  volumes?: string[];
}

export function membersOf(containerSet: ContainerSet | undefined): Member[] {
  return Object.values(containerSet?.containers ?? {});
}

export interface Pin extends ImagePin {
  container: string;
  image: string;
  /** We fetched it to this node, and so remove it. */
  pulled?: true;
  /** From another container or node. What this one's host comes to run takes its place. */
  inherited?: true;
  /** It has been part of a good release. */
  ran?: true;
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

export const backends = defineRecord<Backend>({ name: 'backend', rank: 7, writer: 'containers', declaresShapes: true });

/** By assignment, the instances that the others wait for. */
export const backendsByTurn = defineIndex(backends, ({ assignment, turn }) => (turn ? [assignment] : []));
