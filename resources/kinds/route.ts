import { defineKind, type SchemaTools, type SpecOf } from '../sdk/kind.ts';

function spec({ z, fields, set, domain, name, partName, port, reach }: SchemaTools) {
  return fields({
    to: z
      .union([
        fields({
          assignment: name.describe('The assignment that gets the requests.'),
          endpoint: partName.describe("Which of its module's `endpoints` gets them."),
        }),
        fields({
          node: name.describe('The node with a service that Meshwright does not run.'),
          port: port.describe('The port on which that service speaks plain HTTP.'),
        }),
      ])
      .describe('Where requests go: either `assignment` and `endpoint`, or `node` and `port`.'),
    label: name.optional().describe("The first part of its internal and public host names. Default: the Route's name."),
    hosts: set(domain).describe('More full host names. With `reach: mesh` they work only inside the mesh.'),
    reach: reach.optional().describe('Who may call it. Default: mesh.'),
    tls: z
      .union([
        z.literal('acme'),
        fields({ secret: name.describe('A Secret with your own certificate chain and key, as PEM.') }),
      ])
      .optional()
      .describe(
        "Where the certificate for its public names comes from. Internal names get one from the mesh's own authority.",
      ),
  });
}
export type RouteSpec = SpecOf<typeof spec>;

export const route = defineKind({
  kind: 'Route',
  description: "More HTTPS host names for an app's endpoint, or a name for a service that Meshwright does not run.",
  spec,
  references: [
    { field: 'to.assignment', to: 'Assignment' },
    { field: 'to.node', to: 'Node' },
    { field: 'tls.secret', to: 'Secret' },
  ],
  checksOwnReferences: true,
});
