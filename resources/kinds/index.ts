// Types and names only, so that importing this loads no schema. The schemas are in schemas.ts.
import type { AssignmentSpec } from './assignment.ts';
import type { MeshSpec } from './mesh.ts';
import type { ModuleSpec } from '../schema/module.ts';
import type { NodeSpec } from './node.ts';
import type { RouteSpec } from './route.ts';
import type { SeatSpec } from './seat.ts';
import type { SecretSpec } from './secret.ts';

export type { AssignmentSpec, MeshSpec, ModuleSpec, NodeSpec, RouteSpec, SeatSpec, SecretSpec };
export type { ContainerSpec } from '../schema/container.ts';
export type { HealthSpec } from '../schema/health.ts';
export type { ContainerEnvValue, EnvSource, EnvValue } from '../schema/env.ts';
export type { EndpointSpec } from '../schema/module.ts';
export type { Features, ModuleContent, ModuleFile, Variant } from './module-content.ts';
export type { Device, Volume } from '../schema/mounts.ts';
export type { NodeDefaults, NodeValue } from './node.ts';
export type { FirewallRule, Reach } from '../schema/reach.ts';
export type { Selector } from '../schema/selector.ts';

export const API_VERSION = 'mesh/v1';

export const KINDS = ['Mesh', 'Node', 'Module', 'Assignment', 'Seat', 'Route', 'Secret'] as const;
export type Kind = (typeof KINDS)[number];

export interface Specs {
  Mesh: MeshSpec;
  Node: NodeSpec;
  Module: ModuleSpec;
  Assignment: AssignmentSpec;
  Seat: SeatSpec;
  Route: RouteSpec;
  Secret: SecretSpec;
}

/** The kind that a word on the command line means: singular or plural, in any case. */
export function kindOf(word: string): Kind | undefined {
  const lower = word.toLowerCase();
  return KINDS.find((kind) =>
    [kind, kind === 'Mesh' ? 'meshes' : `${kind}s`].some((form) => form.toLowerCase() === lower),
  );
}
