import * as z from 'zod';
import { fields, set } from '../schema/fields.ts';
import { reach } from '../schema/reach.ts';
import { domain, name, partName, port } from '../schema/words.ts';

export const route = fields({
  to: z
    .union([
      fields({
        assignment: name.describe('The assignment that answers.'),
        endpoint: partName.describe("The endpoint of the assignment's module."),
      }),
      fields({
        node: name.describe('The node that runs something the mesh does not.'),
        port: port.describe('The port on that node that speaks HTTP.'),
      }),
    ])
    .describe("What answers: an assignment's endpoint, or a port on a node."),
  label: name.optional().describe("The first label of its internal and public names. Default: the Route's name."),
  hosts: set(domain).describe('Further full names. On a mesh route they resolve and answer inside only.'),
  reach: reach.optional().describe('Who may call it. Default: mesh.'),
  tls: z
    .union([
      z.literal('acme'),
      fields({ secret: name.describe('A Secret with the certificate chain and key, as PEM.') }),
    ])
    .optional()
    .describe("Where the certificate for its public names comes from. Internal names use the mesh's authority."),
});
export type RouteSpec = z.output<typeof route>;
