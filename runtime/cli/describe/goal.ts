import { Failure } from '../../../resources/failure.ts';
import type { Api } from '../../protocol/api/client.ts';
import type { Finding, FindingList, Verdict } from '../../protocol/api/status.ts';
import { watch } from './watch.ts';

export interface Goal {
  /** As `mesh wait` takes them. None means everything. */
  words: string[];
  until: 'ready' | 'deleted';
  /** Milliseconds. 0 looks once. */
  timeout: number;
  skipDisconnected?: boolean;
}

/** The goal is reached when there are no findings. They are the first hundred of `total`. */
export type Outcome = Omit<Verdict, 'findings'> & { findings: Finding[]; total: number };

/** Past its timeout, the control plane has this long to give its verdict. */
const VERDICT_WITHIN = 30_000;

/** Waits until every edit saved so far has reached the goal, cannot without the operator, or has run out of time. */
export async function awaitGoal(
  api: Api,
  { words, until, timeout, skipDisconnected }: Goal,
  { signal, progress }: { signal?: AbortSignal; progress?(findings: FindingList): void } = {},
): Promise<Outcome> {
  const deadline = performance.now() + timeout;
  const left = (): number => Math.max(0, Math.round(deadline - performance.now()));
  const input = { topic: until, subject: words, timeout, skipDisconnected };
  const options = { signal, resume: () => ({ timeout: left() }), maxWait: () => left() + VERDICT_WITHIN };
  for await (const item of watch(api, input, options)) {
    if (item.type === 'progress') progress?.(item.findings);
    if (item.type === 'verdict')
      return { ...item.verdict, findings: item.verdict.findings.items, total: item.verdict.findings.total };
  }
  throw new Failure('The control plane ended the wait without a verdict.', 'Try again.');
}
