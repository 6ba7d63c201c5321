import { setTimeout as pause } from 'node:timers/promises';
import { Failure } from '../../../resources/failure.ts';
import { instances, splitInstanceKey } from '../../../resources/records/instance.ts';
import { credentials, profiles, requestKey, requests } from '../../../resources/records/link.ts';
import { nodes } from '../../../resources/records/node.ts';
import { releases } from '../../../resources/records/release.ts';
import { resources } from '../../../resources/records/resource.ts';
import { seats } from '../../../resources/records/seat.ts';
import type { Where } from '../command.ts';
import { openState } from '../../plane/state/open.ts';
import type { State } from '../../plane/state/state.ts';
import { locate } from '../../plane/store/locate.ts';
import { callWhenUp } from '../../protocol/rpc/retry.ts';

const PATIENCE = 10 * 60_000;

/** Asks, and then only watches: the control plane sees it through, whether or not this command is still there. */
export async function leave(node: string, options: Where & { force?: boolean }): Promise<void> {
  const folder = locate(options).state;
  const state = openState(folder);
  const force = options.force ?? false;
  await callWhenUp(folder, 'store', 'sync');
  const connected = checkCanLeave(state, node, force);
  await callWhenUp(folder, 'link', 'request', { kind: 'leave', subject: node, options: { force } });

  const deadline = performance.now() + PATIENCE;
  const pending = (): boolean => Boolean(state.get(requests, requestKey('leave', node)) || isLeaving(state, node));
  for (let shown = ''; pending(); await pause(200)) {
    const refusal = await callWhenUp<string | null>(folder, 'link', 'departure', { node });
    const step = refusal ? `its host could not leave, and is asked again: ${refusal}` : progress(state, node);
    if (step !== shown) process.stderr.write(`${node}: ${(shown = step)}\n`);
    if (performance.now() < deadline) continue;
    const fix = `It goes on leaving. \`mesh describe node ${node}\` says what it waits for; --force does not wait.`;
    throw new Failure(`${node} has not left after ten minutes.`, fix, 1);
  }
  const machine = force && !connected ? 'Its machine was not reached, and keeps all that it had.' : 'Its data is kept.';
  process.stdout.write(`${node} has left the mesh. ${machine}\n`);
  process.stderr.write(
    'Its Node is invited again. Delete that from the store, unless a machine is to take its place.\n',
  );
}

function checkCanLeave(state: State, node: string, force: boolean): boolean {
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
  const relied = force || isLeaving(state, node) ? [] : reliedOn(state, node);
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

function progress(state: State, node: string): string {
  const record = state.get(nodes, node);
  if (record?.holds?.length)
    return `held until \`mesh confirm\`: ${record.holds.map(({ message }) => message).join('; ')}`;
  if (!isLeaving(state, node)) return 'asked to leave';
  const remaining = state
    .keys(instances)
    .map(splitInstanceKey)
    .filter((key) => key.node === node);
  const away = state.get(profiles, node)?.value?.connected === false ? ' (it is disconnected)' : '';
  if (record?.state === 'left' || remaining.length === 0) return `putting back what the machine had${away}`;
  return `removing ${remaining.map(({ assignment }) => assignment).join(', ')}${away}`;
}

/** What the other nodes would lose with it. */
function reliedOn(state: State, node: string): string[] {
  const bound = state.list(releases).flatMap(({ value }) =>
    Object.values(value && value.node !== node && !value.leaving ? value.bindings : {})
      .filter(({ provider }) => splitInstanceKey(provider).node === node)
      .map(({ provider }) => `${value?.assignment} is bound to ${provider}`),
  );
  const others = state.list(nodes).some(({ key, value }) => key !== node && value?.facts && !value.leaving);
  const held = state
    .list(seats)
    .filter(({ value }) => others && value?.scope === 'mesh' && value.holder?.node === node);
  return [...new Set([...bound, ...held.map(({ key }) => `it holds ${key}`)])];
}
