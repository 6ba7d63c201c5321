import type { ScheduledTask } from 'node-cron';

/** The first time after `time` that a cron schedule names, by the machine's own zone. */
export async function nextRun(schedule: string, time: number): Promise<number> {
  const { CronExpressionParser } = await import('cron-parser');
  return CronExpressionParser.parse(schedule, { currentDate: time }).next().getTime();
}

/** Rings at a schedule's times. Whether a run is due is judged from the clock, so a ring too many does no harm. */
export class Alarms {
  readonly #tasks = new Map<string, { schedule: string; task?: ScheduledTask }>();

  has(id: string): boolean {
    return this.#tasks.has(id);
  }

  async set(id: string, schedule: string, ring: () => void): Promise<void> {
    const cron = await import('node-cron');
    if (this.#tasks.get(id)?.schedule === schedule) return;
    this.clear(id);
    // For a spelling that node-cron does not know, the caller's own timer rings.
    const task = cron.validate(schedule)
      ? cron.schedule(schedule, ring, { unref: true, suppressMissedWarning: true })
      : undefined;
    task?.on('execution:missed', ring);
    this.#tasks.set(id, { schedule, task });
  }

  clear(id: string): void {
    void this.#tasks.get(id)?.task?.destroy();
    this.#tasks.delete(id);
  }

  clearAll(): void {
    for (const id of this.#tasks.keys()) this.clear(id);
  }
}
