import { equal } from '../../resources/digest.ts';
import type { Miss } from './ask.ts';

/** Milliseconds. */
export interface Pace {
  every: number;
  timeout: number;
}

/** Misses count once there have been two in a row, over at least this long: a reload or a restart is quicker. */
const LASTING = 4000;
const AGAIN = { first: 100, longest: 2000 };

/** Asks one question until it is stopped, and calls `changed` only when the verdict does. */
export class Checker {
  /** Absent until it has been answered, or has been missed for long enough. */
  verdict?: 'answers' | Miss;
  readonly #ask: (timeout: number) => Promise<Miss | undefined>;
  readonly #pace: Pace;
  readonly #changed: () => void;
  readonly #judged: Promise<void>;
  #markJudged = (): void => undefined;
  #missed?: { since: number; count: number; last: Miss };
  #timer?: NodeJS.Timeout;
  #stopped = false;

  constructor(ask: (timeout: number) => Promise<Miss | undefined>, pace: Pace, changed: () => void) {
    [this.#ask, this.#pace, this.#changed] = [ask, pace, changed];
    this.#judged = new Promise((resolve) => (this.#markJudged = resolve));
    void this.#round();
  }

  /** Resolves when there is a verdict, or after so many milliseconds. */
  async settle(maxWait: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([this.#judged, new Promise((resolve) => (timer = setTimeout(resolve, maxWait)))]);
    clearTimeout(timer);
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    this.#markJudged();
  }

  async #round(): Promise<void> {
    const began = performance.now();
    const miss = await this.#ask(this.#pace.timeout);
    if (this.#stopped) return;
    const [before, earlier] = [this.verdict, this.#missed];
    this.#missed = miss && { since: earlier?.since ?? began, count: (earlier?.count ?? 0) + 1, last: miss };
    if (!miss) this.verdict = 'answers';
    else if (earlier && performance.now() - earlier.since >= LASTING) {
      // A fault that shows now in one way and now in another is news only once.
      if (typeof before !== 'object' || equal(miss, earlier.last)) this.verdict = miss;
    }
    if (!equal(before, this.verdict)) {
      this.#markJudged();
      this.#changed();
    }
    const { every } = this.#pace;
    // All on one beat, since waking costs more than asking does.
    const wait = this.#missed
      ? Math.min(AGAIN.first * 2 ** (this.#missed.count - 1), AGAIN.longest)
      : Math.ceil(every * 1.05 - ((performance.now() + every * 0.05) % every));
    this.#timer = setTimeout(() => void this.#round(), wait).unref();
  }
}
