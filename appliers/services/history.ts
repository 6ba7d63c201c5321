import type { ServiceStatus } from './manager.ts';

/** A service that has run this long is no longer in a crash loop. */
export const STEADY = 10_000;

/** What this process has seen of one service's starts and deaths. */
export class History {
  /** Of the shape that this is about. */
  digest?: string;
  /** Deaths in a row, with no steady run between them. */
  deaths = 0;
  reason: 'Crashed' | 'Stopped' = 'Crashed';
  lastDeath = 'keeps crashing';
  diedAt = 0;
  /** It has got through a start, so getting through another proves nothing. */
  wasUp = false;
  /** It is not started again before then. */
  restingUntil = 0;
  private current?: { run: string; since: number; restarts: number };

  /** One death may be bad luck. */
  get looping(): boolean {
    return this.deaths > 1;
  }

  get uptime(): number {
    return this.current ? performance.now() - this.current.since : 0;
  }

  observe({ state, run, restarts, detail }: ServiceStatus, now = performance.now()): void {
    if (state === 'Changing') return;
    const { current } = this;
    if (current && now - current.since >= STEADY) this.deaths = 0;
    if (current && (state === 'Crashed' || restarts > current.restarts)) {
      this.deaths++;
      this.diedAt = now;
      this.reason = 'Crashed';
      this.lastDeath = state === 'Crashed' ? `keeps crashing: ${detail}` : 'keeps crashing';
    }
    if (state !== 'Running') this.current = undefined;
    else if (current?.run !== run) this.current = { run, since: now, restarts };
  }

  /** It did not get through its start, which is never bad luck. */
  failedToStart(reason: History['reason'], cause: string): void {
    this.reason = reason;
    this.lastDeath = cause;
    this.current = undefined;
    this.wasUp = false;
    this.deaths = Math.max(this.deaths + 1, 2);
    this.rest();
  }

  rest(): void {
    this.restingUntil = performance.now() + Math.min(1000 * 2 ** (this.deaths - 2), 60_000);
  }
}
