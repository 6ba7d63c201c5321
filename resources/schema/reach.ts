import * as z from 'zod';
import { fields } from './fields.ts';
import { port, protocol } from './words.ts';

const REACH =
  "`team`: only the team's containers, with no port published. `machine`: also the node itself. `mesh`: every node. " +
  "`lan`: the mesh and the node's `site`. `public`: everyone.";

export const reach = z.enum(['team', 'machine', 'mesh', 'lan', 'public']).meta({ $comment: REACH });
export type Reach = z.output<typeof reach>;

/** A machine's own ports belong to no team. */
export const machineReach: z.ZodType<Reach> = reach.exclude(['team']);

export const firewallRule = fields({
  port: port.describe('The port to open.'),
  protocol,
  from: machineReach.describe(
    "Who may connect: the node itself (machine), every node (mesh), those and the node's `site` (lan), or " +
      'everyone (public).',
  ),
});
export type FirewallRule = z.output<typeof firewallRule>;
