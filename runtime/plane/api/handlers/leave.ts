import { setTimeout as pause } from 'node:timers/promises';
import { equal } from '../../../../resources/digest.ts';
import { Failure } from '../../../../resources/failure.ts';
import { instances, splitInstanceKey } from '../../../../resources/records/instance.ts';
import { credentials, profiles, requestKey, requests } from '../../../../resources/records/link.ts';
import { nodes } from '../../../../resources/records/node.ts';
import { releases } from '../../../../resources/records/release.ts';
import { resources } from '../../../../resources/records/resource.ts';
import { seats } from '../../../../resources/records/seat.ts';
import type { Departure } from '../../../protocol/api/routes/nodes.ts';
import { callWhenUp } from '../../../protocol/rpc/retry.ts';
import type { State } from '../../state/state.ts';
import type { Context } from '../context.ts';
import { listInTurns } from './reading.ts';

const TIMEOUT = 10 * 60_000;

/** Asks, and then only watches: the link sees it through, whether or not the caller is still there. */
export async function* leave(
  { node, force }: { node: string; force: boolean },
  { folder, state, signal }: Context,
): AsyncGenerator<Departure> {
  await callWhenUp(folder, 'store', 'sync');
  const connected = await checkCanLeave(state, node, force);
  await callWhenUp(folder, 'link', 'request', { kind: 'leave', subject: node, options: { force } });

  const deadline = performance.now() + TIMEOUT;
  const pending = (): boolean => Boolean(state.get(requests, requestKey('leave', node)) || isLeaving(state, node));
  for (let told: Departure | undefined; pending(); await pause(200, undefined, { signal })) {
    const cause = await callWhenUp<string | null>(folder, 'link', 'departure', { node });
    const now: Departure = cause ? { step: 'retrying', cause } : progress(state, node);
    // At the very end its record starts afresh, which is no step back.
    if (!told || (now.step !== 'asked' && !equal(now, told))) yield (told = now);
    if (performance.now() < deadline) continue;
    const fix = `It goes on leaving. \`mesh describe node ${node}\` says what it waits for; --force does not wait.`;
    throw new Failure(`${node} has not left after ten minutes.`, fix, 1);
  }
  yield { step: 'left', reached: connected };
}

/** Gives whether the node is connected. */
async function checkCanLeave(state: State, node: string, force: boolean): Promise<boolean> {
  const resource = state.get(resources.Node, node);
  if (!resource || resource.value?.deleted !== undefined) {
    throw new Failure(
      `There is no Node named ${node}.`,
      'A node leaves before its Node is deleted. See `mesh get nodes`.',
      1,
    );
  }
  if ((!force || state.get(profiles, node)?.value?.connected) && runsControlPlane(state, node)) {
    throw new Failure(
      `${node} runs the control plane, which would stop before it had left.`,
      `Let the other nodes leave, or move the control plane, and then run \`mesh host --leave\` on ${node}.`,
      1,
    );
  }
  const presence = state.get(profiles, node)?.value;
  if (!presence && !state.get(credentials, node)?.value?.joined && !isLeaving(state, node)) {
    throw new Failure(`${node} has not joined, so there is nothing to leave.`, 'To be rid of it, delete its Node.', 1);
  }
  const relied = force || isLeaving(state, node) ? [] : await reliedOn(state, node);
  if (relied.length > 0) {
    const fix = 'First move those to another node, or delete their assignments. --force leaves regardless.';
    throw new Failure(`${node} cannot leave yet: ${relied.join('; ')}.`, fix, 1);
  }
  if (presence?.connected || force) return presence?.connected ?? false;
  throw new Failure(
    `${node} is disconnected, so nothing can be removed from it.`,
    `Bring its host back first. If the machine is gone for good: mesh leave ${node} --force`,
    1,
  );
}

function runsControlPlane(state: State, node: string): boolean {
  const own = state.keys(instances).filter((key) => splitInstanceKey(key).node === node);
  return own.some((key) => state.get(instances, key)?.value?.admitted?.moduleName === 'control-plane');
}

function isLeaving(state: State, node: string): boolean {
  return ['leaving', 'left'].includes(state.get(nodes, node)?.state ?? '');
}

function progress(state: State, node: string): Departure {
  const record = state.get(nodes, node);
  if (record?.holds?.length) return { step: 'held', holds: record.holds.map(({ message }) => message) };
  if (!isLeaving(state, node)) return { step: 'asked' };
  const assignments = state
    .keys(instances)
    .map(splitInstanceKey)
    .flatMap((key) => (key.node === node ? [key.assignment] : []));
  const disconnected = state.get(profiles, node)?.value?.connected === false;
  if (record?.state === 'left' || assignments.length === 0) return { step: 'restoring', disconnected };
  return { step: 'removing', assignments, disconnected };
}

/** What the other nodes would lose with it. */
async function reliedOn(state: State, node: string): Promise<string[]> {
  const bound = (await listInTurns(state, releases)).flatMap(({ value }) =>
    Object.values(value && value.node !== node && !value.leaving ? value.bindings : {})
      .filter(({ provider }) => splitInstanceKey(provider).node === node)
      .map(({ provider }) => `${value?.assignment} is bound to ${provider}`),
  );
  const others = (await listInTurns(state, nodes)).some(
    ({ key, value }) => key !== node && value?.facts && !value.leaving,
  );
  const held = (await listInTurns(state, seats)).filter(
    ({ value }) => others && value?.scope === 'mesh' && value.holder?.node === node,
  );
  return [...new Set([...bound, ...held.map(({ key }) => `it holds ${key}`)])];
}
