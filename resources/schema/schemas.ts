import type * as z from 'zod';
import { assignment } from '../kinds/assignment.ts';
import type { Kind, Specs } from '../kinds/index.ts';
import { mesh } from '../kinds/mesh.ts';
import { moduleSpec } from './module.ts';
import { node } from '../kinds/node.ts';
import { route } from '../kinds/route.ts';
import { seat } from '../kinds/seat.ts';
import { secret } from '../kinds/secret.ts';

/** The schema of each kind's `spec`. `schemas.Mesh.parse({})` gives the defaults. */
export const schemas: { [K in Kind]: z.ZodType<Specs[K]> } = {
  Mesh: mesh.describe('Settings of the whole mesh. A store has at most one.'),
  Node: node.describe('A machine of the mesh.'),
  Module: moduleSpec.describe('Something that can be installed: a folder with a module.yaml.'),
  Assignment: assignment.describe('Puts a module on one or more nodes.'),
  Seat: seat.describe('A role that has one holder, in the mesh or on each node.'),
  Route: route.describe('Further names for an endpoint, or a name for something that the mesh does not run.'),
  Secret: secret.describe("A value encrypted to the mesh's key, safe to keep in git."),
};
