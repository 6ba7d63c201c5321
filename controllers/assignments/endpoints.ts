import type { Variant } from '../../resources/kinds/index.ts';
import type { BoundEndpoint } from '../../resources/records/instance.ts';
import type { Resource } from '../../resources/records/resource.ts';
import { inAssignment, type Obstacle, refuse } from './verdict.ts';

/** Each of the module's endpoints with its reach, its label and the port that it takes on the machine. */
export function bind({ name, spec }: Resource<'Assignment'>, module: Variant): [string, BoundEndpoint][] | Obstacle {
  const bound: [string, BoundEndpoint][] = [];
  for (const [endpoint, { container, port, endPort, protocol, route }] of Object.entries(module.spec.endpoints)) {
    const binding = Object.hasOwn(spec.endpoints, endpoint) ? spec.endpoints[endpoint] : undefined;
    const label = binding?.label ?? route;
    const reach = binding?.reach ?? (label ? 'mesh' : 'team');
    const onMachine = container === undefined || module.spec.containers[container]?.hostNetwork;
    const at = inAssignment(name, 'endpoints', endpoint, 'port');
    if (binding?.port !== undefined && onMachine && binding.port !== port) {
      return refuse(
        'FixedPort',
        `the endpoint ${endpoint} listens on the machine's own port ${port}, which cannot be mapped.`,
        'Remove `port` here.',
        at,
      );
    }
    if (binding?.port !== undefined && (binding.reach ?? 'team') === 'team') {
      return refuse(
        'NoReach',
        `${name} gives ${endpoint} a port, and does not say how far that reaches.`,
        'Add `reach: machine`, `mesh`, `lan` or `public`.',
        at,
      );
    }
    if (binding?.label && reach === 'team') {
      return refuse(
        'NoReach',
        `${name} gives ${endpoint} a label, but nothing is routed at reach team.`,
        'Remove `label`, or widen `reach`.',
        inAssignment(name, 'endpoints', endpoint, 'label'),
      );
    }
    const published = reach !== 'team' && (!label || binding?.port !== undefined);
    const machinePort = onMachine ? port : published ? (binding?.port ?? port) : undefined;
    if (endPort && (label || (machinePort ?? 0) + endPort - port > 65535)) {
      const [field, cause] = label ? ['label', 'a route leads to one'] : ['port', 'it would end above 65535'];
      const message = `the endpoint ${endpoint} is a range of ports, and ${cause}.`;
      return refuse(
        'PortRange',
        message,
        `Change \`${field}\` here.`,
        inAssignment(name, 'endpoints', endpoint, field),
      );
    }
    if (published && container !== undefined && isInternalOnly(module.spec, container)) {
      return refuse(
        'InternalNetwork',
        `${name} publishes ${endpoint}, and ${container} is only on internal networks.`,
        "Add `default` to the container's `networks`, or give the endpoint a route instead.",
        inAssignment(name, 'endpoints', endpoint, 'reach'),
      );
    }
    const behindProxy = (onMachine && label !== undefined && binding?.port === undefined) || undefined;
    bound.push([
      endpoint,
      {
        container,
        port,
        endPort,
        protocol,
        reach,
        machinePort,
        label: reach === 'team' ? undefined : label,
        behindProxy,
      },
    ]);
  }
  return bound;
}

function isInternalOnly({ containers, networks }: Variant['spec'], name: string): boolean {
  const { networks: on = ['default'], hostNetwork } = containers[containers[name]?.networkOf ?? name] ?? {};
  return !hostNetwork && on.every((network) => networks?.[network]?.internal);
}
