import type { Health } from '../../resources/shapes/container.ts';

export type Verdict = 'starting' | 'healthy' | 'unhealthy';

/** Checks one life of one container until it is stopped, and calls `changed` when its verdict does. */
export class Monitor {
  verdict: Verdict = 'starting';
  trouble = 'not checked yet';
  private readonly interval: number;
  private readonly retries: number;
  private readonly deadline: number;
  private readonly first: Promise<void>;
  private pause: number;
  private failures = 0;
  private timer?: NodeJS.Timeout;
  private stopped = false;
  private waiting?: () => void;

  constructor(
    private readonly health: Health,
    startedAt: number,
    private readonly check: (timeout: number) => Promise<string | undefined | null>,
    private readonly changed: () => void,
  ) {
    this.interval = health.interval ?? 10_000;
    this.retries = health.retries ?? 3;
    const startPeriod = health.startPeriod ?? (health.interval === undefined ? 30_000 : 0);
    const left = Math.max(startPeriod - Math.max(Date.now() - startedAt, 0), 0);
    this.deadline = performance.now() + left + this.retries * this.interval;
    // A command costs a process in the container, a connection next to nothing.
    this.pause = 'command' in health ? 50 : 4;
    this.first = this.round();
  }

  /** Waits for the first check, and then a moment for a container that is about to answer. */
  async settle(maxWait: number): Promise<void> {
    await this.first;
    if (this.verdict !== 'starting') return;
    await new Promise<void>((resolve) => {
      this.waiting = resolve;
      setTimeout(resolve, maxWait);
    });
    this.waiting = undefined;
  }

  /** Checks at once. The verdict may be as old as the interval is long. */
  async failsNow(): Promise<boolean> {
    return Boolean(await this.check(this.health.timeout ?? 5000));
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private async round(): Promise<void> {
    const trouble = await this.check(this.health.timeout ?? 5000);
    if (this.stopped) return;
    if (trouble === null) return void (this.timer = setTimeout(() => void this.round(), 2000).unref());
    const before = this.verdict;
    this.failures = trouble ? this.failures + 1 : 0;
    if (!trouble) this.verdict = 'healthy';
    else if (before === 'starting' ? performance.now() >= this.deadline : this.failures >= this.retries) {
      this.verdict = 'unhealthy';
    }
    this.trouble = trouble ?? '';
    if (this.verdict !== before && this.timer) (this.waiting ?? this.changed)();
    this.pause = Math.min(this.pause * 1.25, 1000, this.interval);
    const wait = this.verdict === 'starting' ? this.pause : this.untilNext();
    this.timer = setTimeout(() => void this.round(), wait).unref();
  }

  /** Waking costs more than a connection does, so healthy containers are all checked on the same beat. */
  private untilNext(): number {
    // Unless the module sets the pace, a failure is looked into at once, so that a fault shows within half a minute.
    if (this.failures > 0 && this.health.interval === undefined && this.verdict === 'healthy') return 2000;
    if (this.verdict === 'unhealthy') return Math.min(this.interval, 5000);
    if (this.failures > 0 || 'command' in this.health) return this.interval;
    return Math.ceil(this.interval * 1.1 - ((performance.now() + this.interval * 0.1) % this.interval));
  }
}
