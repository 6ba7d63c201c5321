// Make before break: an instance that moves runs on until what follows it can take over.
import { isReady, notReady, type RecordRef } from '../../resources/sdk/conditions.ts';
import { installs } from '../../resources/records/install.ts';
import {
  active,
  type Admission,
  type Instance,
  instanceKey,
  instances,
  instancesByAssignment,
  placements,
} from '../../resources/records/instance.ts';
import { releases } from '../../resources/records/release.ts';
import { upstreams } from '../../resources/records/upstream.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';
import type { Obstacle } from './verdict.ts';

const upstreamsOf = defineIndex(upstreams, ({ instance }) => (instance ? [instance] : []));

export interface Succession {
  /** The nodes that its assignment has come to since it became unwanted. */
  nodes: string[];
  /** No fewer come than go, so it is no removal. */
  isMove: boolean;
}

export function successionOf(view: View, assignment: string, unwantedSince: number): Succession {
  const { placed, going } = view.derive(movementOf, assignment);
  const nodes = placed.filter(({ since = Infinity }) => since >= unwantedSince).map(({ node }) => node);
  return { nodes, isMove: nodes.length > 0 && nodes.length >= going };
}

/** Keeps an instance running while a node that it is to move to refuses it, or has yet to be asked. */
export function refusedSuccessor(view: View, instance: Instance, movedTo: string): Obstacle | undefined {
  const key = instanceKey(instance.assignment, movedTo);
  if ((view.document(instances, key)?.state ?? 'refused') !== 'refused') return undefined;
  return waiting(instance, `since it is not admitted on ${movedTo}`, { type: instances.name, key });
}

/** Keeps an instance running until its successors serve, or, where it has to stop first, until they could start. */
export function awaitedSuccessor(view: View, instance: Instance, { nodes }: Succession): Obstacle | undefined {
  if (instance.admitted && handsOverSeat(instance.admitted)) return undefined;
  for (const node of nodes) {
    const waitsFor = view.derive(blockerOf, instanceKey(instance.assignment, node));
    if (waitsFor) return waiting(instance, `until it can take over on ${node}`, waitsFor);
  }
  return undefined;
}

/**
 * Keeps an instance running until the proxies in front have stopped sending to it. Its own node would be the quicker to
 * let go, and a request that is cut off is not sent again.
 */
export function awaitedProxies(view: View, instance: Instance): Obstacle | undefined {
  const own = view.find(upstreamsOf, instanceKey(instance.assignment, instance.node));
  const route = own.find(({ value }) => !value.retired);
  return route && waiting(instance, 'until no more requests are sent to it', { type: upstreams.name, key: route.key });
}

/** Its successor has no release until it has the seat. */
function handsOverSeat({ holds, seats }: Admission): boolean {
  return holds.some((seat) => seats.includes(seat));
}

/** The record that keeps an instance from taking over. */
function blockerOf(view: View, key: string): RecordRef | undefined {
  if (!active(view.get(instances, key))) return { type: instances.name, key };
  const release = view.document(releases, key);
  if (!release?.value || !isReady(release.conditions)) return { type: releases.name, key };
  const install = view.get(installs, key);
  if (install?.revision !== release.value.revision) return { type: installs.name, key };
  if (install.standsBy || release.value.suspend) return undefined;
  if (install.up !== install.revision)
    return { type: install.cleared === install.revision && hasContainers(view, key) ? 'backend' : installs.name, key };
  const route = view.find(upstreamsOf, key).find((it) => !isReady(view.document(upstreams, it.key)?.conditions));
  return route && { type: upstreams.name, key: route.key };
}

function hasContainers(view: View, key: string): boolean {
  return Object.keys(view.get(releases, key)?.containers ?? {}).length > 0;
}

function movementOf(view: View, assignment: string): { placed: { node: string; since?: number }[]; going: number } {
  const nodes = new Set(view.get(placements, assignment)?.nodes);
  if (nodes.size === 0) return { placed: [], going: 0 };
  const placed = [...nodes].flatMap((node) => {
    const { state, value } = view.document(instances, instanceKey(assignment, node)) ?? {};
    return state === 'passed' ? [] : [{ node, since: value?.admitted ? (value.since ?? 0) : value?.arriving?.since }];
  });
  const going = view
    .find(instancesByAssignment, assignment)
    .filter(({ value }) => active(value) && !nodes.has(value.node));
  return { placed, going: going.length };
}

function waiting({ assignment, node }: Instance, why: string, waitsFor: RecordRef): Obstacle {
  const message = `${assignment} keeps running on ${node}, ${why}`;
  return { verdict: 'waiting', condition: notReady('WaitingForMove', message, { waitsFor }) };
}
