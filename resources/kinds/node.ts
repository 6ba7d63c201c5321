import * as z from 'zod';
import { fields, flag, list, set } from '../schema/fields.ts';
import { addressWithPrefix } from '../schema/quantities.ts';
import { firewallRule, machineReach } from '../schema/reach.ts';
import { domain, hostOrIp, ipv4, name, port } from '../schema/words.ts';

export type NodeValue = string | number | boolean | null | NodeValue[] | { [key: string]: NodeValue };

const shared = {
  publicDomain: domain.optional().describe('The domain under which its public routes are named.'),
  ingress: fields({
    mode: z
      .enum(['edge', 'relay'])
      .optional()
      .describe('An edge serves 80 and 443 itself. For a relay, the default, the holder of mesh-ingress does.'),
    port: port.optional().describe("The port on which a relay's proxy listens. Default: 8443."),
  })
    .prefault({})
    .describe('How requests reach its routes.'),
  ssh: fields({
    port: port.optional().describe("sshd's port, if the filter should not go by where it listens."),
    from: machineReach.optional().describe('Who may connect to it. Default: public.'),
  })
    .prefault({})
    .describe('The filter keeps sshd open to everyone unless this says otherwise.'),
  firewall: list(firewallRule).describe('Ports to open for what the mesh does not run.'),
  values: (z.record(z.string(), z.unknown()) as z.ZodType<Record<string, NodeValue>>)
    .prefault({})
    .describe('Facts of your own, which templates and variables read as node.values.'),
  adopted: flag.optional().describe('Keeps what the machine had. Default: whether it was busy when it joined.'),
};

export const nodeDefaults = fields(shared);
export type NodeDefaults = z.output<typeof nodeDefaults>;

export const node = fields({
  endpoint: hostOrIp.optional().describe('Where other nodes can reach it. Without it, it is taken to be behind NAT.'),
  address: ipv4.optional().describe("Its address in the mesh's network. Default: allocated once and kept."),
  site: fields({
    name: name.describe('Nodes with the same site name peer directly.'),
    address: addressWithPrefix.describe('Its address at the site, such as 192.168.1.20/24. The range is its lan.'),
  })
    .optional()
    .describe('The local network that it shares with other nodes.'),
  ...shared,
  taken: set(name).describe('On an adopted node, the assignments that may replace what the machine had.'),
});
export type NodeSpec = z.output<typeof node>;
