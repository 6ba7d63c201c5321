import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { advance } from '../../resources/sdk/machine.ts';
import { declaredBefore, draining, seatPackages } from '../../resources/node-scripts.ts';
import { instances } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { type Resolution, resolutions } from '../../resources/records/network.ts';
import { names, type Node, nodes, settings, settingsOf } from '../../resources/records/node.ts';
import { seatKey, seats } from '../../resources/records/seat.ts';
import { unconfirmed } from '../../resources/reverted.ts';
import { needExactly } from '../../resources/shapes/id.ts';
import type { Need, Shape } from '../../resources/shapes/shape.ts';
import { shutdownShapes } from '../../resources/shutdown.ts';
import { shapeStatus } from '../../resources/sdk/shape-status.ts';
import { type Context, type Outcome, sameKey, type Stage, type View } from '../../resources/sdk/stage.ts';
import { resolutionMachine, type ResolutionState } from './machine.ts';
import { gateShape } from './gate.ts';
import { scripts, servingShapes } from './serving.ts';
import { inputs } from './inputs.ts';
import { checkShapes, machineShapes, runtimeShapes } from './system-resolver.ts';
import { verdictOf } from './verdict.ts';
import { withoutResolver } from './without.ts';
import { namesForDnsmasq } from './zone.ts';

/** How long a node's first container waits for its runtime to be told. */
const PATIENCE = 180_000;

export const resolution: Stage<Resolution> = {
  writes: resolutions,
  reads: [settings, nodes, instances, seats, names, profiles],
  operates: true,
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
};

function withResolver(node: Node, packages: Need[], context: Context<Resolution>): Outcome<Resolution> {
  const { view, previous, now, tools } = context;
  const { name, address, facts } = node;
  const around = view.derive(inputs, name);
  const zone = view.derive(namesForDnsmasq);
  if (!facts || !around || !zone) {
    const waitsFor = { type: nodes.name, key: name };
    return { conditions: [notReady('Waiting', `${name} has not said what it is yet`, { waitsFor })] };
  }
  const texts = view.derive(scripts);
  const listening = { ...around, address, suffix: settingsOf(view).suffix };
  const { serving, service, answering } = servingShapes(name, listening, zone, texts.serve, packages, facts);
  const answers = needExactly(answering);
  const telling = [
    ...machineShapes(facts, around, answers),
    ...runtimeShapes(facts, address, answers, texts.docker, tools.mesh),
  ];
  const isReadBack = (shape: Shape): boolean => shapeStatus(view, name, shape).state === 'ready';
  // Once ours is declared, a rival for the port counts only if ours fails.
  const before = declaredBefore(previous);
  const mayRun = before.some(({ id }) => id === service.id) && !anyStuck(view, name, [service]);
  const obstacle = lacksServices(node) ?? around.addressTaken ?? (mayRun ? undefined : around.portTaken);

  const known = previous?.value?.runtime;
  const runtime =
    known?.name === facts.runtime?.name ? known : facts.runtime && { name: facts.runtime.name, since: now };
  const overdue = runtime !== undefined && now >= runtime.since + PATIENCE;
  const hopeless = overdue || obstacle !== undefined || anyStuck(view, name, [...serving, ...telling]);
  const toldBefore = previous?.value?.address === address && runtime === known && isPastTelling(previous.state);
  const told = toldBefore || hopeless || telling.every(isReadBack);

  // A container is asked only once its runtime has been told, or a restart that we are about to make would seem owed.
  const { standing, beside } = checkShapes(texts.check, told ? runtime?.name : undefined, answers, tools.mesh);
  const verdict = verdictOf(shapeStatus(view, name, standing), { node: name, ...facts, firewall: around.firewall });
  const state: ResolutionState = advance(resolutionMachine, previous?.state, {
    held: true,
    obstructed: obstacle !== undefined,
    answers: isReadBack(answering),
    told,
    verdict: verdict.kind,
  });

  // It is our live-restore that keeps Docker from stopping containers, also those that are not the mesh's.
  const shutdown = facts.runtime?.name === 'docker' ? shutdownShapes(facts) : [];
  const gate = gateShape(address);
  // It stays while a reinstalled machine has no runtime, which is when it is needed.
  const gated = before.some(({ id }) => id === gate.id) || (facts.runtime !== undefined && telling.every(isReadBack));
  const shapes =
    state === 'serving'
      ? serving
      : [...serving, ...telling, ...beside, standing, ...shutdown, ...(gated ? [gate] : [])];
  // A check that has a verdict is worded by that, and not as a shape that failed.
  const awaited = verdict.kind === 'none' ? shapes : shapes.filter((shape) => shape !== standing);
  const behind = obstacle ?? unconfirmed(view, name, awaited);
  const settled = runtime !== undefined && (state === 'serving' ? hopeless : told);
  return {
    value: { settled, address, runtime },
    state,
    shapes: { [name]: obstacle ? before : shapes },
    conditions: behind ? [behind] : verdict.conditions,
    wakeAt: runtime && !settled ? runtime.since + PATIENCE : undefined,
  };
}

function isPastTelling(state: string | undefined): boolean {
  return ['verifying', 'verified', 'restartOwed', 'faulty'].includes(state ?? '');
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
