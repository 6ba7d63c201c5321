import * as z from 'zod';
import { fields } from './fields.ts';
import { port, protocol } from './words.ts';

export const reach = z.enum(['team', 'machine', 'mesh', 'lan', 'public']);
export type Reach = z.output<typeof reach>;

/** A machine's own ports belong to no team. */
export const machineReach: z.ZodType<Reach> = reach.exclude(['team']);

export const firewallRule = fields({
  port: port.describe('The port to open.'),
  protocol,
  from: machineReach.describe("Who may connect: machine, mesh, lan (the mesh and the node's site) or public."),
});
export type FirewallRule = z.output<typeof firewallRule>;
