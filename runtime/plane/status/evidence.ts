// A record says what was last read back. This is what speaks against it now.
import { type Condition, notReady } from '../../../resources/sdk/conditions.ts';
import { backends } from '../../../resources/records/backend.ts';
import { installs } from '../../../resources/records/install.ts';
import { active, instances, splitInstanceKey } from '../../../resources/records/instance.ts';
import { reports } from '../../../resources/records/link.ts';
import { peerings } from '../../../resources/records/network.ts';
import { nodes } from '../../../resources/records/node.ts';
import type { Document } from '../../../resources/sdk/record.ts';
import { isServed, proxiesOf, routes } from '../../../resources/records/route.ts';
import { pathProbeId } from '../../../resources/shapes/probe.ts';
import type { Records } from './records.ts';
import { problemOf, trace, troubleFrom } from './cause.ts';
import { wrongClock } from './clock.ts';
import { hasContainers, providersOf } from './impact.ts';
import { type Cause, fullDisk, hungRuntime, silence } from './machine.ts';
import type { Part } from './parts.ts';
import type { Trouble } from '../../protocol/api/status.ts';

/** For a node, an instance or a route: what is wrong, or cannot be seen, with the machines and apps that it relies on. */
export function doubtsOf(records: Records, [head, ...rest]: Part[]): Trouble[] {
  if (head?.type.name === nodes.name) {
    if (silence(records, head.key)) return [];
    return [fullDisk, hungRuntime, wrongClock].flatMap((look) => onNode(look(records, head.key)));
  }
  if (head?.type.name === instances.name) {
    const unseen = unseenInstance(records, head.key);
    if (unseen.length > 0) return unseen;
    const routed = rest.filter(({ type }) => type.name === routes.name);
    return [
      ...providerOutages(records, head.key, new Set([head.key])),
      ...routed.flatMap(({ key }) => troublesOnTheWay(records, key)),
    ];
  }
  const route = head?.type.name === routes.name ? records.value(routes, head.key) : undefined;
  if (!head || !route || !isServed(route)) return [];
  const app = 'instance' in route.target ? route.target.instance : undefined;
  const behind = app && !isSuspended(records, app) ? outageOf(records, app, new Set([app])) : [];
  const down = notReady('AppDown', `${route.internal} leads to ${app}, which is not ready`);
  return [
    ...troublesOnTheWay(records, head.key),
    ...behind.map((trouble) => after(`route/${head.key}`, down, trouble)),
  ];
}

export function isSuspended(records: Records, instance: string): boolean {
  return active(records.value(instances, instance))?.suspend === true;
}

/** A node's profile changes often and these verdicts seldom, so its instances depend on the verdicts. */
function unseenInstance(records: Records, key: string): Trouble[] {
  const admitted = active(records.value(instances, key));
  const { node } = splitInstanceKey(key);
  if (!admitted) return [];
  const contained = hasContainers(admitted) && !admitted.suspend;
  return onNode(records.derive(silence, node) ?? (contained ? records.derive(hungRuntime, node) : undefined));
}

/** Of the nodes that a route's requests pass, and of the tunnels between them. */
function troublesOnTheWay(records: Records, key: string): Trouble[] {
  const route = records.value(routes, key);
  if (!route || !isServed(route)) return [];
  const unseen = proxiesOf(route).flatMap((node) => onNode(records.derive(silence, node)));
  return unseen.length > 0 ? unseen : route.hops.flatMap(({ from }) => brokenPath(records, route.node, from));
}

function providerOutages(records: Records, key: string, visited: Set<string>): Trouble[] {
  return records.derive(providersOf, key).flatMap((provider) => {
    if (visited.has(provider)) return [];
    const outage = outageOf(records, provider, visited.add(provider));
    const [from, to] = [splitInstanceKey(key).node, splitInstanceKey(provider).node];
    const needs = notReady('ProviderDown', `${key} needs ${provider}, which is not ready or out of reach`);
    return (outage.length > 0 ? outage : brokenPath(records, from, to)).map((it) =>
      after(`instance/${key}`, needs, it),
    );
  });
}

function brokenPath(records: Records, node: string, to: string): Trouble[] {
  const id = pathProbeId(to);
  const report = records.value(reports, node)?.shapes[id];
  if (report?.state !== 'failed') return [];
  const cause = notReady('TunnelDown', `${node} does not reach ${to} through the tunnel: ${report.message}`, {
    fix: `\`mesh doctor ${node}\` says where it breaks. The tunnel's UDP port must be open, and pings inside it allowed.`,
    shape: { node, id },
  });
  return [{ ...troubleFrom(`${peerings.name}/${node}`, cause, 'fault'), node }];
}

/** Why an instance does not serve. A refused edit or a failed rollout is no outage while its last release runs. */
function outageOf(records: Records, key: string, visited: Set<string>): Trouble[] {
  const { assignment, node } = splitInstanceKey(key);
  const admitted = active(records.value(instances, key));
  if (!admitted || (!hasContainers(admitted) && !admitted.module.features.daemon)) return [];
  if (admitted.suspend) {
    const cause = notReady('ProviderSuspended', `${assignment} is suspended on ${node}, and is in use`, {
      fix: `Take \`suspend\` out of the assignment ${assignment}, or suspend what uses it too.`,
    });
    return [{ ...troubleFrom(`instance/${key}`, cause, 'blocked'), node }];
  }
  const unseen = unseenInstance(records, key);
  if (unseen.length > 0) return unseen;
  for (const type of hasContainers(admitted) ? [backends, installs] : [installs]) {
    const part: Part = { type, key, document: records.document<unknown>(type, key), node };
    const obstacle = problemOf(part);
    if (obstacle && !isServing(records, part)) return [trace(records, part, obstacle)];
  }
  return providerOutages(records, key, visited);
}

/** Whether each of a record's services is up, and for each of its containers the old one or the new. */
function isServing(records: Records, { type, document, node = '' }: Part): boolean {
  const up = new Map<string, boolean>();
  for (const { id, role } of processesOf(document)) {
    const isReady = records.value(reports, node)?.shapes[id]?.state === 'ready';
    up.set(role, isReady || (up.get(role) ?? false));
  }
  return (up.size > 0 || type.name !== backends.name) && [...up.values()].every(Boolean);
}

function processesOf(document: Document | undefined): { id: string; role: string }[] {
  return (document?.operations ?? []).flatMap((operation) => {
    const shape = operation.op === 'ensure' ? operation.shape : undefined;
    if (shape?.type === 'container') return [{ id: shape.id, role: shape.role }];
    return shape?.type === 'service' ? [{ id: shape.id, role: shape.id }] : [];
  });
}

function onNode(found: Cause | undefined): Trouble[] {
  return found ? [{ ...found, chain: [{ record: `${nodes.name}/${found.node}`, condition: found.cause }] }] : [];
}

function after(record: string, condition: Condition, trouble: Trouble): Trouble {
  return { ...trouble, chain: [{ record, condition }, ...trouble.chain] };
}
