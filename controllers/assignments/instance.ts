import { notReady, ready } from '../../resources/sdk/conditions.ts';
import { heldCondition } from '../../resources/sdk/holds.ts';
import {
  active,
  type Admission,
  type Instance,
  instanceKey,
  instances,
  placements,
  removalWindows,
  splitInstanceKey,
} from '../../resources/records/instance.ts';
import { type Node, nodes } from '../../resources/records/node.ts';
import { releases } from '../../resources/records/release.ts';
import { allWanted, type Resource, resources, wanted } from '../../resources/records/resource.ts';
import { seatKey, seats } from '../../resources/records/seat.ts';
import type { Context, Outcome, Stage, Step, View } from '../../resources/sdk/stage.ts';
import { appIdentities } from '../../resources/records/identity.ts';
import { installs } from '../../resources/records/install.ts';
import { profiles, requests } from '../../resources/records/link.ts';
import { upstreams } from '../../resources/records/upstream.ts';
import { clash, hostConflict } from './clashes.ts';
import { givesUpFilter, unenforceable } from './filtering.ts';
import { type Candidate, dependenciesOf, lacks } from './fitness.ts';
import { needsNewerHost } from './host-version.ts';
import { followsOf, matchTags, matchTagsAsWritten, leavesItsData, undeclaredData } from './moves.ts';
import { isFor } from './placement.ts';
import { countsFor, goesFirst, judgeRemoval, removedLately } from './removal.ts';
import { awaitedProxies, awaitedSuccessor, refusedSuccessor, successionOf } from './succession.ts';
import { choose, inAssignment, isObstacle, type Obstacle, refuse, type ResolvedAssignment } from './verdict.ts';
import { resolveAssignment } from './resolve.ts';

/** How long a move waits for a proxy that is away or broken. */
const RETIRING = 15_000;

export const instanceStage: Stage<Instance> = {
  writes: instances,
  reads: [
    resources.Assignment,
    resources.Module,
    resources.Seat,
    resources.Node,
    requests,
    profiles,
    nodes,
    placements,
  ],
  feedback: [removalWindows, seats, appIdentities, releases, installs, upstreams],
  sources: [
    {
      type: placements,
      keys: (name, view) => view.get(placements, name)?.nodes.map((node) => instanceKey(name, node)) ?? [],
    },
  ],
  reconcile,
};

function reconcile(key: string, context: Context<Instance>): Step<Instance> {
  const { view, previous, now } = context;
  const names = splitInstanceKey(key);
  const before = previous?.value;
  const assignment = wanted(view, 'Assignment', names.assignment);
  const node = view.get(nodes, names.node);
  const resolved = view.derive(resolveAssignment, names.assignment);
  if (!assignment || !resolved) return remove(key, context, node);
  // An edit that is refused as a whole moves nothing either, so what runs here stays.
  const stays = isObstacle(resolved) && active(before) !== undefined && !node?.leaving;
  if (!stays && !isFor(assignment.spec, names.node, node)) return remove(key, context, node, assignment.spec.node);

  const { spec, generation } = assignment;
  const module = typeof spec.module === 'string' ? spec.module : names.assignment;
  const value: Instance = {
    ...names,
    module,
    admitted: before?.admitted,
    since: before?.since,
    leaving: before?.leaving,
    movedFrom: before?.movedFrom,
  };
  const tags = active(before)
    ? []
    : isObstacle(resolved)
      ? matchTagsAsWritten(names.node, assignment)
      : matchTags(names.node, resolved, spec.node !== undefined);
  const earlier = before?.arriving?.follows;
  const follows =
    active(before) || isObstacle(resolved) ? (earlier ?? []) : followsOf(view, names.node, resolved, earlier);
  if (tags.length > 0)
    value.arriving = { since: before?.arriving?.since ?? now, tags, follows: follows.length > 0 ? follows : undefined };
  if (value.arriving && !before?.arriving) return lookAgain(view, key, value);

  const result = isObstacle(resolved) ? resolved : admit(view, key, assignment, resolved, node, active(before));
  if (isObstacle(result)) return outcome(value, result, generation);
  const condition = ready('Admitted', `${names.assignment} is admitted on ${names.node}`, {
    observedGeneration: generation,
  });
  const movedFrom = value.arriving ? value.arriving.follows?.map((it) => it.node) : value.movedFrom;
  return {
    state: 'admitted',
    value: { ...names, module, admitted: result, since: active(before) ? before?.since : now, movedFrom },
    conditions: [condition],
  };
}

function admit(
  view: View,
  key: string,
  assignment: Resource<'Assignment'>,
  resolved: ResolvedAssignment,
  node: Node | undefined,
  standing: Admission | undefined,
): Admission | Obstacle {
  const { name, spec, generation } = assignment;
  if (!node) {
    const fix = choose(
      spec.node ?? '',
      allWanted(view, 'Node').map((it) => it.name),
      'Add a Node of that name to the store.',
      false,
    );
    return refuse(
      'UnknownNode',
      `${name} is for the node "${spec.node}", and the store has no valid Node of that name.`,
      fix,
      inAssignment(name, 'node'),
    );
  }
  if (!node.facts) {
    return {
      verdict: 'waiting',
      condition: notReady('WaitingForNode', `${name} waits for ${node.name} to join`, {
        waitsFor: { type: nodes.name, key: node.name },
      }),
    };
  }
  const candidate: Candidate = { key, resolved, spec, node: node.name, facts: node.facts, standing };
  const takesOver = (node.spec.takeOver ?? node.spec.taken).includes(name);
  const yields = node.adopted && !takesOver;
  const obstacle =
    lacks(view, candidate) ??
    needsNewerHost(candidate) ??
    leavesItsData(view, candidate, generation) ??
    givesUpFilter(view, candidate, generation) ??
    clash(view, candidate) ??
    hostConflict(view, candidate, yields, takesOver) ??
    unenforceable(view, candidate);
  const dependsOn = obstacle ?? dependenciesOf(view, candidate);
  if (isObstacle(dependsOn)) return dependsOn;
  const { assignment: _, nodeSeats, ...admission } = resolved;
  const seats = resolved.holds.map((seat) => seatKey(seat, nodeSeats.includes(seat) ? node.name : undefined));
  return { ...admission, seats, dependsOn, yields };
}

/** `movedTo` is the node that its assignment names now. */
function remove(key: string, context: Context<Instance>, node: Node | undefined, movedTo?: string): Step<Instance> {
  const { view, previous, now } = context;
  const before = previous?.value;
  if (!before?.admitted) return 'gone';
  const { assignment } = before;
  const succession = before.leaving ? undefined : successionOf(view, assignment, before.unwanted?.since ?? now);
  const moves = succession ? succession.isMove || undefined : before.unwanted?.moves;
  const undeclared = undeclaredData(view, before.node, before.admitted);
  const keeps = undeclared.length > 0 ? undeclared : undefined;
  const unwanted = {
    since: now,
    removedBefore: 0,
    ...before.unwanted,
    moves,
    keeps,
    waits: undefined,
    retiring: undefined,
  };
  const going: Instance = { ...before, arriving: undefined, unwanted };
  if (!before.unwanted)
    return lookAgain(view, key, { ...going, unwanted: { ...unwanted, removedBefore: removedLately(view) } });

  const stoppable = !before.leaving && !node?.leaving;
  const delay = movedTo && stoppable && refusedSuccessor(view, before, movedTo);
  if (delay) return outcome(going, delay);
  // A node that leaves was asked to by name, or its deletion was confirmed.
  const judgement = before.leaving
    ? 'harmless'
    : node?.leaving
      ? 'confirmed'
      : judgeRemoval(view, key, going, before.admitted, now);
  if (typeof judgement === 'object') {
    const { hold, summary = hold.message, changesAt } = judgement;
    const counts = countsFor(view, before);
    const value = { ...going, unwanted: { among: counts.going + counts.kept, ...unwanted } };
    const condition = heldCondition({ ...hold, message: summary }, 'undo the edit');
    return { ...outcome(value, { verdict: 'held', hold, condition }), wakeAt: changesAt };
  }
  // Once requests go to its successors, it does not take them back.
  const handedOver = before.unwanted.retiring !== undefined;
  const awaited = succession && stoppable && !handedOver && awaitedSuccessor(view, before, succession);
  if (awaited) return outcome({ ...going, unwanted: { ...unwanted, waits: true } }, awaited);
  const retiring = before.unwanted.retiring ?? now;
  const fed = stoppable && succession?.nodes.length && now < retiring + RETIRING && awaitedProxies(view, before);
  if (fed) {
    const value = { ...going, unwanted: { ...unwanted, waits: true as const, retiring } };
    return { ...outcome(value, fed), wakeAt: retiring + RETIRING };
  }
  going.unwanted = { ...unwanted, retiring: before.unwanted.retiring };
  const first = succession && goesFirst(view, key, succession.nodes.length > 0);
  if (first) {
    const condition = notReady('WaitingForRemoval', `${assignment} goes from ${before.node} after ${first}`, {
      waitsFor: { type: instances.name, key: first },
    });
    return outcome(going, { verdict: 'waiting', condition });
  }
  if (before.leaving && !view.document(releases, key)) return 'gone';
  if (!before.leaving) view.get(instances, key);
  const value: Instance = {
    ...going,
    leaving: true,
    unwanted: judgement === 'confirmed' ? { ...unwanted, excused: true } : unwanted,
  };
  const condition = notReady('Leaving', `${assignment} is being removed from ${before.node}`, {
    waitsFor: { type: releases.name, key },
  });
  return outcome(value, { verdict: 'leaving', condition });
}

/**
 * Notes what is happening to an instance and, by reading its own record, asks for another visit in the same pass. By
 * then every other instance that the edit touched has done the same, so a hold is judged on the whole edit.
 */
function lookAgain(view: View, key: string, value: Instance): Outcome<Instance> {
  view.get(instances, key);
  return { value };
}

/** An instance's state is the verdict on it. A refusal or a hold leaves the last admitted version in force. */
function outcome(value: Instance, obstacle: Obstacle, observedGeneration?: number): Outcome<Instance> {
  const { verdict, condition, hold } = obstacle;
  const state = verdict === 'passed' && value.admitted ? 'waiting' : verdict;
  return { state, value, conditions: [{ ...condition, observedGeneration }], holds: hold && [hold] };
}
