import { setTimeout as pause } from 'node:timers/promises';
import { Failure } from '../../../resources/failure.ts';
import type { Where } from '../command.ts';
import { openState } from '../../plane/state/open.ts';
import { locate } from '../../plane/store/locate.ts';
import { type Goal, judge, type Judgement } from '../../plane/status/goal.ts';
import { marksOf, News } from '../../plane/status/news.ts';
import type { Opened } from '../../plane/status/open.ts';
import { askSupervisor, lateCondition } from '../../plane/status/plane.ts';
import { recordTypes } from './record-types.ts';
import { mirror, Records } from '../../plane/status/records.ts';
import { sentenceOf, troubleFrom } from '../../plane/status/cause.ts';
import type { Finding } from '../../plane/status/findings.ts';
import { parseSubjects } from '../../plane/status/subject.ts';
import { ONE_LOOK, syncStore } from '../../plane/status/sync.ts';
import { print, textOf, toned } from './text/lines.ts';
import { findingLines } from './text/trouble.ts';
import { some, span } from '../../platform/words.ts';

export interface WaitOptions extends Where {
  all?: boolean;
  for: Goal['until'];
  /** Milliseconds. */
  timeout: number;
  skipDisconnected?: boolean;
  quiet?: boolean;
}

/** How often the control plane is asked whether it still runs, while it commits nothing. */
const TICK = 2000;
/** For a control plane that was started just before. */
const STARTING = 5000;

export async function wait(words: string[], options: WaitOptions): Promise<void> {
  if ((words.length === 0) === !options.all) {
    throw new Failure(
      'Say what to wait for: some resources, or --all.',
      'For example `mesh wait assignment/web` or `mesh wait --all`.',
    );
  }
  const deadline = performance.now() + options.timeout;
  const folder = locate(options).state;
  const paused = await syncStore(folder, deadline, STARTING);
  const state = openState(folder);
  // What has been deleted no longer says which kind it was.
  const records = options.for === 'deleted' ? undefined : new Records(state);
  const goal: Goal = {
    subjects: options.all ? 'all' : parseSubjects(words, records),
    until: options.for,
    skipAway: options.skipDisconnected,
  };
  const last = await follow({ folder, state }, goal, {
    deadline,
    paused,
    report: options.quiet ? undefined : reporter(),
  });
  if (last.findings.length > 0) {
    const { faults } = await askSupervisor(folder);
    const findings = [...faults.map((fault) => lone(troubleFrom('control plane', fault, 'fault'))), ...last.findings];
    const headline = last.blocked
      ? `It will not be ${goal.until} without you.`
      : `Not ${goal.until} after ${span(options.timeout)}.`;
    const lines = findings.slice(0, 10).flatMap((finding) => findingLines(finding, { detail: 10 }));
    if (findings.length > 10) lines.push([`… and ${findings.length - 10} more: see \`mesh describe\`.`]);
    throw new Failure(`${headline}\n${textOf(lines).trimEnd()}`, undefined, 1);
  }
  if (last.skipped.length > 0)
    print([[toned('warn', `Skipped, as not connected: ${some(last.skipped, 20)}`)]], process.stderr);
  print(last.done.map((line) => [line]));
}

interface Watch {
  deadline: number;
  paused: boolean;
  report?: (findings: Finding[]) => void;
}

async function follow({ folder, state }: Opened, goal: Goal, { deadline, paused, report }: Watch): Promise<Judgement> {
  const news = new News(state);
  const many = goal.subjects === 'all' || goal.subjects.some(({ name }) => name === undefined);
  const mirrored = many ? mirror(state, recordTypes, () => news.tell()) : undefined;
  const lastChance = Math.max(deadline, performance.now() + ONE_LOOK);
  try {
    // A verdict counts when it is reached twice, the second time after every controller has seen what the first saw.
    for (let reached = false, asked = performance.now(), since = marksOf(state); ;) {
      const late = await news.catchUp(since, Math.min(lastChance, performance.now() + TICK));
      const began = performance.now();
      const judgement = late.length > 0 ? lateJudgement(late) : judge(new Records(mirrored ?? state), goal);
      const settled = late.length === 0 && !paused && (judgement.findings.length === 0 || judgement.blocked);
      if (settled && reached) return judgement;
      if (late.length === 0) [reached, since] = [settled, new Map(news.marks)];
      if (settled) continue;
      if (performance.now() >= (late.length > 0 ? lastChance : deadline) && judgement.findings.length > 0)
        return judgement;
      report?.(judgement.findings);
      // Judging a large mesh at every commit would take the processor from the controllers.
      await pause(Math.min(3 * (performance.now() - began), 1000));
      if (late.length === 0) await news.next(Math.min(deadline - performance.now(), TICK));
      if (!paused && performance.now() - asked < TICK) continue;
      asked = performance.now();
      if (paused || !(await askSupervisor(folder)).running)
        [paused, since] = [await syncStore(folder, deadline, STARTING), marksOf(state)];
    }
  } finally {
    mirrored?.stop();
    news.stop();
  }
}

function lateJudgement(late: string[]): Judgement {
  return {
    findings: [lone(troubleFrom('control plane', lateCondition(late), 'progress'))],
    blocked: false,
    done: [],
    skipped: [],
  };
}

function lone(trouble: Finding['trouble']): Finding {
  return { trouble, affects: [], likewise: [] };
}

/** Says what is being waited for when that changes, but not for what passes within a moment. */
function reporter(): (findings: Finding[]) => void {
  const began = performance.now();
  let [said, timer]: [string, NodeJS.Timeout | undefined] = ['', undefined];
  let latest: Finding[] = [];
  const say = (): void => {
    timer = undefined;
    const [first] = latest;
    if (!first) return;
    const waiting = [...new Set(latest.flatMap(({ affects }) => affects))];
    const text = `${waiting.length > 0 ? `${some(waiting, 2)}: ` : ''}${sentenceOf(first.trouble)}`;
    if (text !== said) print([[toned('dim', `${span(performance.now() - began).padStart(4)} `), text]], process.stderr);
    said = text;
  };
  return (findings) => {
    latest = findings;
    timer ??= setTimeout(say, 400).unref();
  };
}
