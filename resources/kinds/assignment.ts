import { defineKind, type SchemaTools, type SpecOf } from '../sdk/kind.ts';

function spec(tools: SchemaTools) {
  const { z, fields, flag, map, refuse, set, absolutePath, name, partName, port, variable } = tools;
  const { envValue, image, moduleSpec, reach, nodeSelector } = tools;
  const endpoint = fields({
    reach: reach.optional().describe('Who may connect to it. Default: mesh if it has a route, else team.'),
    label: name.optional().describe("The first part of its host names, in place of the module's `route`."),
    port: port.optional().describe("The port to publish on the machine. Default: the endpoint's own."),
  });
  const folder = fields({
    hostPath: absolutePath.describe('A folder that exists on the node. It is never created, chowned or purged.'),
  });
  return fields({
    module: z.union([name, moduleSpec]).describe("The name of a Module, or a Module's spec written inline."),
    id: name
      .optional()
      .describe(
        'The name under which its data and generated secrets are kept. When you rename an assignment, set this to ' +
          'the old name to keep them. Default: its name.',
      ),
    node: name.optional().describe('The node that it runs on. Give this or `nodes`.'),
    nodes: nodeSelector.optional().describe('Runs it on every node, or on every node with certain labels.'),
    team: name
      .default('default')
      .describe('Containers of one team share a network, and cannot reach those of another team.'),
    joins: z
      .array(name)
      .optional()
      .describe('Other teams whose networks it is also on. Their containers can reach it by its short names.'),
    images: z.record(partName, image).optional().describe("By container, an image to run in place of the module's."),
    selection: name.optional().describe("A variant of the module, from the module's selections/ folder."),
    holds: set(name).describe(
      'The seats (roles with one holder) that it takes. Its module must list them in `claims`.',
    ),
    env: map(variable, envValue).describe('Values for the variables that the module declares.'),
    data: map(partName, folder).describe("Existing folders to use as the module's data directories."),
    endpoints: map(partName, endpoint).describe("How each of the module's endpoints is published."),
    providers: map(name, name).describe(
      "For an entry of the module's `requires`, the assignment that must provide it.",
    ),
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
}
export type AssignmentSpec = SpecOf<typeof spec>;

export const assignment = defineKind({
  kind: 'Assignment',
  description: 'Runs a module on one or more nodes.',
  spec,
  references: [
    { field: 'module', to: 'Module' },
    { field: 'node', to: 'Node' },
    { field: 'env.*.secret', to: 'Secret' },
    { field: 'providers.*', to: 'Assignment' },
  ],
  checksOwnReferences: true,
});
