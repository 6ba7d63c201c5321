import * as z from 'zod';
import { image } from '../schema/container.ts';
import { envValue } from '../schema/env.ts';
import { fields, flag, map, refuse, set } from '../schema/fields.ts';
import { moduleSpec } from '../schema/module.ts';
import { reach } from '../schema/reach.ts';
import { selector } from '../schema/selector.ts';
import { absolutePath, name, partName, port, variable } from '../schema/words.ts';

const binding = fields({
  reach: reach.optional().describe('How far it reaches. Default: mesh if it has a route, else team.'),
  label: name.optional().describe("The label of its route, in place of the module's."),
  port: port.optional().describe("The port to publish on the machine. Default: the endpoint's own."),
});

export const assignment = fields({
  module: z.union([name, moduleSpec]).describe("The name of a module, or a module's spec written inline."),
  id: name
    .optional()
    .describe('Keys its data and secrets. Default: its name. Set it to the old name to rename safely.'),
  node: name.optional().describe('The node that it runs on. Give this or `nodes`.'),
  nodes: z
    .union([z.literal('all'), selector])
    .optional()
    .describe('The nodes that it runs on: all, or those with certain labels.'),
  team: name.default('default').describe('Containers of one team share a network, and cannot reach those of another.'),
  joins: z.array(name).optional().describe('Further teams whose networks it is on, where it answers to bare names.'),
  images: z.record(partName, image).optional().describe("By container, an image in place of the module's."),
  selection: name.optional().describe('A variant of the module, from its selections/ folder.'),
  holds: set(name).describe('The seats that it holds, from those that its module claims.'),
  env: map(variable, envValue).describe('Values for variables that the module declares.'),
  data: map(
    partName,
    fields({ hostPath: absolutePath.describe('A folder that exists. It is never created, chowned or purged.') }),
  ).describe("Existing folders to use as the module's data directories."),
  endpoints: map(partName, binding).describe("How far each of the module's endpoints reaches."),
  providers: map(name, name).describe('For a requirement, the assignment that must provide it.'),
  suspend: flag.default(false).describe('Stops it, and keeps its data and secrets.'),
}).check((context) => {
  const { node, nodes } = context.value;
  if (node && nodes) refuse(context, ['nodes'], 'cannot stand beside `node`', 'Remove one of them.');
  if (!node && !nodes) {
    refuse(
      context,
      [],
      'does not say where it runs',
      'Add `node: NAME`, `nodes: all` or `nodes: {matchLabels: {...}}`.',
    );
  }
});
export type AssignmentSpec = z.output<typeof assignment>;
