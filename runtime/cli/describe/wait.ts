import { Failure } from '../../../resources/failure.ts';
import { count, some, span } from '../../platform/words.ts';
import type { FindingList, SubjectKind, Verdict } from '../../protocol/api/status.ts';
import { refOf, sentenceOf } from '../../protocol/api/wording.ts';
import type { Where } from '../../protocol/location.ts';
import { apiOf } from '../api.ts';
import { awaitGoal, type Goal, type Outcome } from './goal.ts';
import { print, textOf, toned } from './text/lines.ts';
import { findingLines } from './text/trouble.ts';

export interface WaitOptions extends Where {
  all?: boolean;
  for: Goal['until'];
  /** Milliseconds. */
  timeout: number;
  skipDisconnected?: boolean;
  quiet?: boolean;
}

export async function wait(words: string[], options: WaitOptions): Promise<void> {
  if ((words.length === 0) === !options.all) {
    throw new Failure(
      'Say what to wait for: some resources, or --all.',
      'For example `mesh wait assignment/web` or `mesh wait --all`.',
    );
  }
  const { for: until, timeout, skipDisconnected } = options;
  const progress = options.quiet ? undefined : reporter();
  const outcome = await awaitGoal(apiOf(options), { words, until, timeout, skipDisconnected }, { progress });
  const { total, blocked, skipped } = outcome;
  if (total > 0) {
    const headline = blocked ? `It will not be ${until} without you.` : `Not ${until} after ${span(timeout)}.`;
    throw new Failure(`${headline}\n${obstaclesOf(outcome)}`, undefined, 1);
  }
  if (skipped.length > 0) print([[toned('warn', `Skipped, as not connected: ${some(skipped, 20)}`)]], process.stderr);
  print(doneLines(outcome, until, words.length === 0).map((line) => [line]));
}

/** What stands in the way of the goal. */
export function obstaclesOf({ findings, total }: Outcome): string {
  const lines = findings.slice(0, 10).flatMap((finding) => findingLines(finding, { detail: 10 }));
  if (total > 10) lines.push([`… and ${total - 10} more: see \`mesh describe\`.`]);
  return textOf(lines).trimEnd();
}

/** What to say once the goal is reached. */
export function doneLines(
  { subjects, skipped }: Omit<Verdict, 'findings'>,
  until: Goal['until'],
  all: boolean,
): string[] {
  const where = (partly: boolean): string => (partly ? ' where connected' : '');
  if (!all)
    return subjects.map(
      (it) => `${refOf(it)} is ${until === 'ready' && it.suspended ? 'suspended' : until}${where(it.partly)}`,
    );
  if (until === 'deleted') return [`All that was deleted is gone${where(skipped.length > 0)}.`];
  const amount = (kind: SubjectKind): string =>
    count(subjects.filter((it) => it.kind === kind && !it.suspended).length, kind.toLowerCase());
  const suspended = subjects.filter((it) => it.kind === 'Assignment' && it.suspended).map(({ name }) => name);
  const apart = suspended.length > 0 ? ` Suspended: ${some(suspended)}.` : '';
  return [`All is ready${where(skipped.length > 0)}: ${amount('Node')}, ${amount('Assignment')}.${apart}`];
}

/** Says what is being waited for when that changes, but not for what passes within a moment. */
function reporter(): (findings: FindingList) => void {
  const began = performance.now();
  let [said, timer]: [string, NodeJS.Timeout | undefined] = ['', undefined];
  let latest: FindingList | undefined;
  const say = (): void => {
    timer = undefined;
    const first = latest?.items[0];
    if (!first) return;
    const waiting = [...new Set([...first.affects, ...latest!.alsoAffected])];
    const text = `${waiting.length > 0 ? `${some(waiting, 2)}: ` : ''}${sentenceOf(first.trouble)}`;
    if (text !== said) print([[toned('dim', `${span(performance.now() - began).padStart(4)} `), text]], process.stderr);
    said = text;
  };
  return (findings) => {
    latest = findings;
    timer ??= setTimeout(say, 400).unref();
  };
}
