import type { Monitor } from './health.ts';
import type { Container } from './inspect.ts';
import { label } from './runtime.ts';

/** A container that has run this long is no longer in a crash loop. */
export const STEADY = 10_000;

/** What this process has seen of one container. */
export class Life {
  /** Deaths in a row, with no steady run between them. */
  crashes = 0;
  lastExit = '';
  /** Until then it is down because we stopped it. */
  restingUntil = 0;
  rests = 0;
  /** How many crashes it had when we last stopped it. */
  restedAt = 0;
  ready?: boolean;
  /** The runtime has said that it is gone, so its repair need not ask. */
  destroyed = false;
  startedAt = 0;
  pid = 0;
  /** At how many looks in a row a signal had stopped its processes. */
  stoppedLooks = 0;
  /** When it last ended by itself or had to be restarted. */
  endedAt?: number;
  /** The start of the last run in which it was healthy. */
  healthyRun?: number;
  unhealthySince?: number;
  /** How often it has lately been restarted for being unhealthy. */
  forcedRestarts = 0;
  monitor?: { of: string; checks: Monitor };
  readonly fingerprint?: string;
  private restarts: number;
  /** The end of the run that was last counted, before the runtime had counted it too. */
  private counted?: number;

  constructor(
    readonly shapeId: string,
    readonly id: string,
    first: Container,
  ) {
    this.fingerprint = first.labels[label.fingerprint];
    this.restarts = first.status === 'running' && Date.now() - first.startedAt < STEADY ? 0 : first.restarts;
    if (first.status === 'restarting') this.crashes = first.restarts;
  }

  get frozen(): boolean {
    return this.stoppedLooks >= 2;
  }

  observe(container: Container, now = Date.now()): void {
    const { status, restarts, startedAt, finishedAt } = container;
    const unseen = restarts - this.restarts - (this.counted === undefined ? 0 : 1);
    if (restarts !== this.restarts) this.counted = undefined;
    this.crashes += Math.max(unseen, 0);
    this.restarts = restarts;
    this.startedAt = startedAt;
    if (container.pid !== this.pid) this.stoppedLooks = 0;
    this.pid = container.pid;
    const dead = status === 'restarting' || (status === 'down' && !container.stopped && now - finishedAt < STEADY);
    if (dead && status === 'down' && this.counted !== finishedAt) {
      this.counted = finishedAt;
      this.crashes++;
    }
    if (dead || unseen > 0) this.endedAt = finishedAt;
    if (!dead && unseen > 0) this.lastExit = 'exited';
    if (dead) {
      this.lastExit = container.outOfMemory ? 'ran out of memory' : `exited with ${container.exitCode}`;
      if (finishedAt - startedAt >= STEADY) this.crashes = 1;
    }
    if (status === 'running' && now - startedAt >= STEADY) this.crashes = this.rests = this.restedAt = 0;
  }

  stopChecks(): void {
    this.monitor?.checks.stop();
    this.monitor = undefined;
  }
}
