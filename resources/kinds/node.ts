import type { ZodType } from 'zod';
import { defineKind, type SchemaTools, type SpecOf } from '../sdk/kind.ts';

export type NodeValue = string | number | boolean | null | NodeValue[] | { [key: string]: NodeValue };

// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- the spec's type is inferred from this
function sharedFields({ z, fields, flag, list, domain, port, firewallRule, machineReach }: SchemaTools) {
  return {
    publicDomain: domain.optional().describe('The domain under which its public routes are named.'),
    ingress: fields({
      mode: z
        .enum(['edge', 'relay'])
        .optional()
        .describe(
          'An edge node serves ports 80 and 443 itself. A relay node gets its requests through the node that holds ' +
            'mesh-ingress. Default: relay.',
        ),
      port: port.optional().describe("The port on which a relay node's proxy listens. Default: 8443."),
    })
      .prefault({})
      .describe('How requests reach its routes.'),
    ssh: fields({
      port: port.optional().describe('The SSH port to keep open. Default: where sshd listens.'),
      from: machineReach.optional().describe('Who may connect to it. Default: public.'),
    })
      .prefault({})
      .describe("The mesh's firewall keeps SSH open to everyone unless this says otherwise."),
    firewall: list(firewallRule).describe('Ports to open for services that Meshwright does not run.'),
    values: (z.record(z.string(), z.unknown()) as ZodType<Record<string, NodeValue>>)
      .prefault({})
      .describe(
        'Values of your own, which templates and variables read as `node.values`. Booleans, and numbers that ' +
          'print back unchanged, keep their type.',
      ),
    adopted: flag
      .optional()
      .describe(
        "Leaves the machine's existing files, ports and firewall as they are. Default: true if the machine was " +
          'already in use when it joined.',
      ),
  };
}

/** The fields that a Mesh can set for all nodes. */
export const nodeDefaults = sharedFields;
export type NodeDefaults = Pick<NodeSpec, keyof ReturnType<typeof sharedFields>>;

function spec(tools: SchemaTools) {
  const { z, fields, set, addressWithPrefix, hostOrIp, ipv4, name } = tools;
  return fields({
    endpoint: hostOrIp
      .optional()
      .describe('The address at which other nodes can reach it. Leave it out for a machine behind NAT.'),
    address: ipv4.optional().describe("Its address in the Mesh's `network`. Default: allocated once and kept."),
    site: fields({
      name: name.describe('Nodes with the same site name connect to each other directly.'),
      address: addressWithPrefix.describe(
        'Its address on the local network, such as 192.168.1.20/24. `reach: lan` admits this range.',
      ),
    })
      .optional()
      .describe('The local network that it shares with other nodes.'),
    ...sharedFields(tools),
    // With no default, so that a Node that does not use it is stored as it always was.
    takeOver: z
      .array(name)
      .optional()
      .describe('On an adopted node, the assignments that may replace what the machine had.'),
    taken: set(name).describe('The older name of `takeOver`. Where both are written, both count.'),
  }).overwrite((written) => {
    if (!written.takeOver) return written;
    const all = [...new Set([...written.takeOver, ...written.taken])];
    return { ...written, takeOver: all, taken: all };
  });
}
export type NodeSpec = SpecOf<typeof spec>;

export const node = defineKind({
  kind: 'Node',
  description: 'A machine of the mesh.',
  spec,
});
