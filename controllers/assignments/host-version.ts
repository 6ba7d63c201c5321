import { understands, upgradeFix } from '../../resources/capability.ts';
import { containerOptionNames } from '../../resources/schema/container-options.ts';
import type { ContainerSpec, Variant } from '../../resources/kinds/index.ts';
import type { Candidate } from './fitness.ts';
import { inModule, type Obstacle, refuse } from './verdict.ts';

/** Refuses a container that the node's host would run without one of its fields. */
export function needsNewerHost({ resolved, node, facts }: Candidate): Obstacle | undefined {
  if (understands(facts)) return undefined;
  for (const [name, container] of Object.entries(resolved.module.spec.containers)) {
    const field = newField(container, resolved.module);
    if (!field) continue;
    const message = `${resolved.assignment} sets \`${field}\` on ${name} in a way that the host on ${node} is too old to know.`;
    return refuse('HostTooOld', message, upgradeFix(node), inModule(resolved, 'containers', name, field));
  }
  return undefined;
}

/** What the first release's host does not know. */
function newField(container: ContainerSpec, { spec, features }: Variant): string | undefined {
  const { volumes, data, networks, hosts, health } = container;
  const parts = {
    volumes: volumes.some(({ selinux, propagation, createHostPath }) => selinux || propagation || createHostPath),
    data: Object.keys(data).some((name) => features.data?.includes(name)),
    networks: networks?.some((name) => spec.networks?.[name]?.internal),
    hosts: Object.values(hosts).includes('host-gateway'),
    health: typeof health === 'object' && !health.http && !health.tcp && !health.command,
    restartUnhealthy: container.restartUnhealthy,
  };
  const whole = [...containerOptionNames, 'once', 'networkOf'] as const;
  return (
    whole.find((field) => container[field] !== undefined && container[field] !== false) ??
    Object.entries(parts).find(([, isNew]) => isNew)?.[0]
  );
}
