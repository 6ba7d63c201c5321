import type { Probe } from '../../resources/shapes/probe.ts';
import type { Result } from '../applier.ts';
import { ask } from './ask.ts';
import { Checker } from './checker.ts';

/** A fault shows after one wait and two timeouts at most. */
const PACE = { every: 10_000, timeout: 7000 };
const FIRST_ANSWER = 2000;

/** The actions that only ask. They start no process and save nothing, and their report changes only with the answer. */
export class ProbeActions {
  readonly #checkers = new Map<string, { digest: string; checker: Checker }>();
  readonly #changed: (id: string) => void;

  constructor(changed: (id: string) => void) {
    this.#changed = changed;
  }

  async ensure({ id, digest }: { id: string; digest: string }, probe: Probe): Promise<Result> {
    let checker = this.#checkers.get(id)?.digest === digest ? this.#checkers.get(id)?.checker : undefined;
    if (!checker) {
      this.forget(id);
      checker = new Checker(
        (timeout) => ask(probe, timeout),
        PACE,
        () => this.#changed(id),
      );
      this.#checkers.set(id, { digest, checker });
      await checker.settle(FIRST_ANSWER);
    }
    const { verdict } = checker;
    if (!verdict) return { state: 'applying', reason: 'Asking', message: 'it has not answered yet' };
    if (verdict === 'answers') return { state: 'ready', started: true, facts: { readBack: 'it answers' } };
    return { state: 'failed', started: true, ...verdict, facts: { failures: 1 } };
  }

  forget(id: string): void {
    this.#checkers.get(id)?.checker.stop();
    this.#checkers.delete(id);
  }

  stop(): void {
    for (const id of this.#checkers.keys()) this.forget(id);
  }
}
