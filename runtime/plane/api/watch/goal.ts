import { setTimeout as pause } from 'node:timers/promises';
import type { Condition } from '../../../../resources/sdk/conditions.ts';
import type { Finding, Gravity } from '../../../protocol/api/status.ts';
import { everything, prepare } from '../../status/cache/upkeep.ts';
import { troubleFrom } from '../../status/cause.ts';
import { lateCondition } from '../../status/conditions.ts';
import { listOf } from '../../status/findings.ts';
import { type Goal, judge, type Judgement } from '../../status/goal.ts';
import { askSupervisor } from '../../status/plane.ts';
import type { Records } from '../../status/records.ts';
import { parseSubjects } from '../../status/subject.ts';
import { subjectsOf } from '../../status/subjects.ts';
import { summaryOf } from '../../status/summary.ts';
import { ONE_LOOK, syncStore } from '../../status/sync.ts';
import type { Context } from '../context.ts';
import type { Item, Watch } from './watch.ts';

/** How often the control plane is asked whether it still runs, while it commits nothing. */
const TICK = 2000;
/** For a control plane that was started just before. */
const STARTING = 5000;

/** Has the store read every edit saved so far, tells what stands in the way as that changes, and ends with a verdict. */
export async function* watchGoal(input: Watch & Pick<Goal, 'until'>, context: Context): AsyncGenerator<Item> {
  const { subject, until, timeout, limit } = input;
  const { folder, signal } = context;
  const deadline = performance.now() + timeout;
  let paused = await syncStore(folder, deadline, STARTING);
  const tracker = context.tracker().refresh();
  let since = new Map(tracker.marks);
  // What has been deleted no longer says which kind it was.
  const asked = subject.length > 0 ? parseSubjects(subject, until === 'deleted' ? undefined : tracker.records) : [];
  const goal: Goal = { subjects: asked.length > 0 ? asked : 'all', until, skipAway: input.skipDisconnected };
  yield { type: 'start', asked };

  const lastChance = Math.max(deadline, performance.now() + ONE_LOOK);
  // A verdict counts when it is reached twice, the second time after every controller has seen what the first saw.
  for (let reached = false, checked = performance.now(), told = ''; ;) {
    const late = await tracker.catchUp(since, Math.min(lastChance, performance.now() + TICK), signal);
    const began = performance.now();
    const judgement = late.length > 0 ? lateJudgement(late) : judge(await recordsFor(goal, context), goal);
    const seen = tracker.version;
    const { findings, blocked } = judgement;
    const settled = late.length === 0 && !paused && (findings.length === 0 || blocked);
    const isOver = !settled && findings.length > 0 && performance.now() >= (late.length > 0 ? lastChance : deadline);
    if ((settled && reached) || isOver) {
      const faults = findings.length > 0 ? (await askSupervisor(folder)).faults : [];
      const all = [...faults.map((fault) => ofPlane(fault, 'fault')), ...findings];
      return yield { type: 'verdict', verdict: { ...judgement, findings: listOf(all, limit) } };
    }
    if (late.length === 0) [reached, since] = [settled, new Map(tracker.refresh().marks)];
    if (settled) continue;
    const progress: Item = { type: 'progress', findings: listOf(findings, 1) };
    const [text, took] = [JSON.stringify(progress), performance.now() - began];
    if (text !== told) yield progress;
    told = text;
    // Judging a large mesh at every commit would take the processor from the controllers.
    await pause(Math.min(3 * took, 1000), undefined, { signal });
    if (late.length === 0) await tracker.next(seen, Math.min(deadline - performance.now(), TICK), signal);
    if (!paused && performance.now() - checked < TICK) continue;
    checked = performance.now();
    if (paused || !(await askSupervisor(folder)).running)
      [paused, since] = [await syncStore(folder, deadline, STARTING), new Map(tracker.refresh().marks)];
  }
}

/** What is named is read afresh, and all of a kind or of the mesh comes from the cache. */
async function recordsFor({ subjects }: Goal, { tracker, signal }: Context): Promise<Records> {
  if (subjects === 'all') return prepare(tracker(), signal, everything);
  if (subjects.every(({ name }) => name !== undefined)) return tracker().refresh().records.look();
  return prepare(tracker(), signal, function* (records) {
    for (const subject of subjectsOf(records, subjects)) yield summaryOf(records, subject);
  });
}

function lateJudgement(late: string[]): Judgement {
  return { findings: [ofPlane(lateCondition(late), 'progress')], blocked: false, subjects: [], skipped: [] };
}

function ofPlane(condition: Condition, gravity: Gravity): Finding {
  return { trouble: troubleFrom('control plane', condition, gravity), affects: [], likewise: [] };
}
