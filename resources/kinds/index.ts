// The registry of kinds. Importing it builds no schema and loads no library.
import type { KindDefinition } from '../sdk/kind.ts';
import { assignment, type AssignmentSpec } from './assignment.ts';
import { mesh, type MeshSpec } from './mesh.ts';
import { moduleKind, type ModuleSpec } from './module.ts';
import { node, type NodeSpec } from './node.ts';
import { route, type RouteSpec } from './route.ts';
import { seat, type SeatSpec } from './seat.ts';
import { secret, type SecretSpec } from './secret.ts';

export interface Specs {
  Mesh: MeshSpec;
  Node: NodeSpec;
  Module: ModuleSpec;
  Assignment: AssignmentSpec;
  Seat: SeatSpec;
  Route: RouteSpec;
  Secret: SecretSpec;
}

export const kinds: { [K in Kind]: KindDefinition<K, Specs[K]> } = {
  Mesh: mesh,
  Node: node,
  Module: moduleKind,
  Assignment: assignment,
  Seat: seat,
  Route: route,
  Secret: secret,
};

export type Kind = keyof Specs;
export const KINDS = Object.keys(kinds) as Kind[];

export const API_VERSION = 'mesh/v1';

/** The kind that a word on the command line means: singular, plural or short, in any case. */
export function kindOf(word: string): Kind | undefined {
  const lower = word.toLowerCase();
  return KINDS.find((kind) => [kind.toLowerCase(), kinds[kind].plural, ...kinds[kind].shortNames].includes(lower));
}

export type { AssignmentSpec, MeshSpec, ModuleSpec, NodeSpec, RouteSpec, SeatSpec, SecretSpec };
export type { ContainerSpec } from '../schema/container.ts';
export type { ContainerEnvValue, EnvSource, EnvValue } from '../schema/env.ts';
export type { HealthSpec } from '../schema/health.ts';
export type { EndpointSpec } from '../schema/module.ts';
export type { Device, Volume } from '../schema/mounts.ts';
export type { FirewallRule, Reach } from '../schema/reach.ts';
export type { Selector } from '../schema/selector.ts';
export type { Features, ModuleContent, ModuleFile, Variant } from './module-content.ts';
export type { NodeDefaults, NodeValue } from './node.ts';
