import { restartCommand } from '../../resources/checks.ts';
import { type Condition, notReady, ready } from '../../resources/conditions.ts';
import { advance } from '../../resources/machine.ts';
import { declaredBefore, draining, seatPackages } from '../../resources/node-scripts.ts';
import { instances } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { type Resolution, resolutions } from '../../resources/records/network.ts';
import { names, type Node, nodes, settings, settingsOf } from '../../resources/records/node.ts';
import { seatKey, seats } from '../../resources/records/seat.ts';
import { revertedOf } from '../../resources/reverted.ts';
import { needExactly } from '../../resources/shapes/id.ts';
import type { Need, Shape } from '../../resources/shapes/shape.ts';
import { sighting, unready } from '../../resources/sighting.ts';
import { type Context, type Outcome, sameKey, type Stage, type View } from '../../resources/stage.ts';
import { resolutionMachine, type ResolutionState } from './machine.ts';
import { RESOLVER, scripts, servingShapes } from './serving.ts';
import { surroundings } from './surroundings.ts';
import { checkShapes, machineShapes, runtimeShapes } from './telling.ts';
import { verdictOf } from './verdict.ts';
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

function withoutResolver({ name, facts }: Node, { previous }: Context<Resolution>): Outcome<Resolution> {
  const observed = { held: false, obstructed: false, answers: false, told: false, verdict: 'none' as const };
  const restart = restartCommand('docker', facts?.serviceManager);
  const message = `If Docker on ${name} has containers, it hands new ones the removed resolver until \`${restart}\``;
  return {
    value: { settled: true },
    state: advance(resolutionMachine, previous?.state, observed),
    shapes: {},
    conditions: [ready('NamesOnly', `${name} holds no resolver, and has the names as data`)],
    events: previous?.value?.runtime?.name === 'docker' ? [{ reason: 'RestartOwed', message, warning: true }] : [],
  };
}

function withResolver(node: Node, packages: Need[], { view, previous, now, tools }: Context<Resolution>): Outcome<Resolution> {
  const { name, address, facts } = node;
  const around = view.derive(surroundings, name);
  const zone = view.derive(namesForDnsmasq);
  if (!facts || !around || !zone) {
    return { conditions: [notReady('Waiting', `${name} has not said what it is yet`, { waitsFor: { type: 'node', key: name } })] };
  }
  const { suffix } = settingsOf(view);
  const texts = view.derive(scripts);
  const serving = servingShapes(name, { ...around, address, suffix }, zone, texts.serve, packages);
  const answers = needExactly(serving.at(-1)!);
  const telling = [...machineShapes(facts, around, answers), ...runtimeShapes(facts, address, answers, texts.docker, tools.mesh)];

  const runs = sighting(view, name, serving.find(({ id }) => id === RESOLVER)!).state === 'ready';
  const obstacle = lacksServices(node) ?? around.addressTaken ?? (runs ? undefined : around.portTaken);
  const known = previous?.value?.runtime;
  const runtime = facts.runtime && (known?.name === facts.runtime.name ? known : { name: facts.runtime.name, since: now });
  const stillTold = previous?.value?.address === address && runtime === known && isPastTelling(previous.state);
  const stuck = obstacle !== undefined || anyStuck(view, name, [...serving, ...telling]);
  const overdue = runtime !== undefined && now >= runtime.since + PATIENCE;
  const told = stillTold || stuck || overdue || !unready(view, name, telling);

  const checks = checkShapes(texts.check, told ? runtime?.name : undefined, answers, tools.mesh);
  const verdict = verdictOf(sighting(view, name, checks.at(-1)!), { node: name, ...facts });
  const state: ResolutionState = advance(resolutionMachine, previous?.state, {
    held: true,
    obstructed: obstacle !== undefined,
    answers: sighting(view, name, serving.at(-1)!).state === 'ready',
    told,
    verdict: verdict.kind,
  });

  const wanted = state === 'serving' ? serving : [...serving, ...telling, ...checks];
  const shapes = obstacle ? declaredBefore(previous) : wanted;
  const judged = isPastTelling(state) && verdict.kind !== 'none';
  const behind = obstacle ?? revertedOf(view, name, wanted) ?? unready(view, name, judged ? wanted.slice(0, -1) : wanted);
  const settled = runtime !== undefined && (state === 'serving' ? stuck || overdue : told);
  return {
    value: { settled, address, runtime },
    state,
    shapes: { [name]: shapes },
    conditions: [behind ?? { ...verdict.conditions[0]!, type: 'Ready', status: state === 'verified' ? 'True' : 'False' }].concat(
      judged && !behind ? verdict.conditions : [],
    ),
    wakeAt: runtime && !settled ? runtime.since + PATIENCE : undefined,
  };
}

function isPastTelling(state: string | undefined): boolean {
  return ['verifying', 'verified', 'restartOwed', 'faulty'].includes(state ?? '');
}

function anyStuck(view: View, node: string, shapes: Shape[]): boolean {
  const hopeless = ['failed', 'refused', 'reverted', 'held', 'conflict'];
  return shapes.some((shape) => hopeless.includes(sighting(view, node, shape).state));
}

function lacksServices({ name, facts }: Node): Condition | undefined {
  if (facts?.shapes.includes('service')) return undefined;
  return notReady('PartialHost', `${name} cannot run the resolver: its host manages no services`, {
    fix: `Take ${name} out of the assignment that holds mesh-resolver.`,
  });
}
