import { checkIds } from '../../resources/checks.ts';
import { declaredBefore, draining, seatPackages } from '../../resources/node-scripts.ts';
import { instances } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { type Resolution, resolutions } from '../../resources/records/network.ts';
import { names, type Node, nodes, settings } from '../../resources/records/node.ts';
import { seatKey, seats } from '../../resources/records/seat.ts';
import { unconfirmed } from '../../resources/reverted.ts';
import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { machineStage, type MachineStep } from '../../resources/sdk/machine.ts';
import { shapeStatus } from '../../resources/sdk/shape-status.ts';
import { type Context, sameKey, type View } from '../../resources/sdk/stage.ts';
import { needExactly } from '../../resources/shapes/id.ts';
import type { Need, Shape } from '../../resources/shapes/shape.ts';
import { shutdownShapes } from '../../resources/shutdown.ts';
import { checkShapes } from './check.ts';
import { inputs } from './inputs.ts';
import { resolutionMachine } from './machine.ts';
import { withoutResolver } from './removal.ts';
import { gateShapes, runtimeShapes } from './runtime-dns.ts';
import { servingShapes } from './serving.ts';
import { systemResolverShapes } from './system-resolver.ts';
import { verdictOf } from './verdict.ts';
import { namesForDnsmasq } from './zone.ts';

/** Milliseconds for which a node's first container waits for its runtime to get the resolver. */
const MAX_WAIT = 180_000;

export const resolution = machineStage<Resolution>({
  writes: resolutions,
  reads: [settings, nodes, instances, seats, names, profiles],
  sources: [sameKey(nodes)],
  machine: resolutionMachine,
  reconcile(name, context) {
    const node = context.view.get(nodes, name);
    if (!node) return 'gone';
    const drain = draining(context.view, node);
    if (drain) return { conditions: [drain] };
    const packages = node.leaving ? undefined : context.view.derive(seatPackages, seatKey('mesh-resolver', name));
    return packages ? withResolver(node, packages, context) : withoutResolver(node, context);
  },
});

function withResolver(node: Node, packages: Need[], context: Context<Resolution>): MachineStep<Resolution> {
  const { view, previous, now, tools } = context;
  const { name, address, facts } = node;
  const dns = view.derive(inputs, name);
  const zone = view.derive(namesForDnsmasq);
  if (!facts || !dns || !zone) {
    const waitsFor = { type: nodes.name, key: name };
    return { conditions: [notReady('Waiting', `${name} has not said what it is yet`, { waitsFor })] };
  }
  const isReadBack = (shape: Shape): boolean => shapeStatus(view, name, shape).state === 'ready';
  const wasDeclared = (id: string): boolean => declaredBefore(previous).some((shape) => shape.id === id);

  const { dnsmasq, service, answering } = servingShapes(view, { name, address, facts }, dns, zone, packages);
  const target = { view, facts, address, answers: needExactly(answering), mesh: tools.mesh };
  const systemResolver = systemResolverShapes(target, dns);
  const runtimeConfig = runtimeShapes(target);
  const applied = [...systemResolver, ...runtimeConfig].every(isReadBack);
  // The gate stays while a reinstalled machine has no runtime, which is when it is needed.
  const gate = wasDeclared(checkIds.dnsGate) || (facts.runtime && applied) ? gateShapes(target) : [];
  // It is our live-restore that keeps Docker from stopping containers, also those that are not the mesh's.
  const shutdown = facts.runtime?.name === 'docker' ? shutdownShapes(view, facts) : [];
  const shapes = {
    dnsmasq,
    systemResolver,
    runtimeDns: [...runtimeConfig, ...shutdown, ...gate],
    check: (containers: boolean) => checkShapes(target, containers),
  };

  // Once ours is declared, a rival for the port counts only if ours fails.
  const mayRun = wasDeclared(service.id) && !anyStuck(view, name, [service]);
  const obstacle = lacksServices(node) ?? dns.addressTaken ?? (mayRun ? undefined : dns.portTaken);
  const known = previous?.value?.runtime;
  const runtime =
    known?.name === facts.runtime?.name ? known : facts.runtime && { name: facts.runtime.name, since: now };
  const overdue =
    (runtime !== undefined && now >= runtime.since + MAX_WAIT) ||
    anyStuck(view, name, [...dnsmasq, ...systemResolver, ...runtimeConfig]);

  const emitted = resolutionMachine.step(
    previous?.state,
    {
      held: true,
      obstructed: obstacle !== undefined,
      answers: isReadBack(answering),
      configured: applied || overdue,
      changed: previous?.value?.address !== address || runtime !== known,
      handedOut: false,
    },
    { node: name, resolver: { shapes, address, runtime, overdue } },
  );
  const declared = typeof emitted.shapes === 'string' ? [] : (emitted.shapes[name] ?? []);
  const standing = declared.find(({ id }) => id === checkIds.standing);
  const verdict =
    standing && verdictOf(shapeStatus(view, name, standing), { node: name, ...facts, firewall: dns.firewall });
  // A check that has a verdict is worded by that, and not as a shape that failed.
  const awaited = declared.filter((shape) => !verdict || shape !== standing);
  const behind = obstacle ?? unconfirmed(view, name, awaited);
  return {
    emitted,
    conditions: behind ? [behind] : (verdict ?? []),
    wakeAt: runtime && !emitted.value?.settled ? runtime.since + MAX_WAIT : undefined,
  };
}

function anyStuck(view: View, node: string, shapes: Shape[]): boolean {
  const stuck = ['failed', 'refused', 'reverted', 'held', 'conflict'];
  return shapes.some((shape) => stuck.includes(shapeStatus(view, node, shape).state));
}

function lacksServices({ name, facts }: Node): Condition | undefined {
  if (facts?.shapes.includes('service')) return undefined;
  return notReady('PartialHost', `${name} cannot run the resolver: its host manages no services`, {
    fix: `Take ${name} out of the assignment that holds mesh-resolver.`,
  });
}
