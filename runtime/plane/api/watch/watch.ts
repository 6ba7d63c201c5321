import { setTimeout as pause } from 'node:timers/promises';
import type { Checked, Output } from '../../../protocol/api/contract.ts';
import { failure } from '../../../protocol/api/errors.ts';
import { prepare } from '../../status/cache/upkeep.ts';
import { overviewOf } from '../../status/overview.ts';
import { parseSubjects } from '../../status/subject.ts';
import type { Context } from '../context.ts';
import { observe } from '../observe.ts';
import { requireNamed, selectorOf } from '../selection.ts';
import { watchEvents } from './events.ts';
import { watchGoal } from './goal.ts';
import { watchResources } from './resources.ts';

export type Watch = Checked<'GET /v1/watch'>;
export type Item = Output<'GET /v1/watch'>;

/** How often the overview asks after the control plane's processes, which commit nothing when they fail. */
const TICK = 2000;

export async function* watch(input: Watch, context: Context): AsyncGenerator<Item> {
  const { topic, subject, selector, resumed } = input;
  if (topic === 'ready' || topic === 'deleted') return yield* watchGoal({ ...input, until: topic }, context);
  const selects = selectorOf(selector);
  const lists = topic === 'resources' || topic === 'manifests';
  if (lists && subject.length === 0) throw failure('BAD_INPUT', `The topic ${topic} needs a subject.`, 'Name a kind.');
  const plane = await observe(context);
  const asked = subject.length > 0 ? parseSubjects(subject, context.tracker().records) : [];
  yield { type: 'start', plane, asked };
  if (!resumed) requireNamed(context, asked);
  if (lists) yield* watchResources(topic, asked, selects, context);
  else yield* topic === 'events' ? watchEvents(asked, input, context) : watchOverview(input, context);
}

async function* watchOverview({ limit }: Watch, context: Context): AsyncGenerator<Item> {
  const { signal } = context;
  const tracker = context.tracker();
  for (let sent = ''; ;) {
    const plane = await observe(context);
    const [began, seen] = [performance.now(), tracker.version];
    const overview = overviewOf(await prepare(tracker, signal), plane, limit);
    const [text, took] = [JSON.stringify(overview), performance.now() - began];
    if (text !== sent) yield { type: 'overview', overview };
    sent = text;
    await pause(Math.min(3 * took, TICK), undefined, { signal });
    await tracker.next(seen, TICK, signal);
  }
}
