import { setImmediate as breathe } from 'node:timers/promises';
import cron from 'node-cron';
import { messageOf } from '../../../resources/failure.ts';
import type { Stage } from '../../../resources/sdk/stage.ts';
import { requireIdentity } from '../keys/identity.ts';
import { createSealer } from '../keys/sealer.ts';
import type { Log } from '../../platform/log/entry.ts';
import { openProcessState } from '../state/open.ts';
import type { State } from '../state/state.ts';
import { loadStages } from './controllers.ts';
import { boundLargeHeap } from './heap.ts';
import { StageRunner, type RunnerDeps } from './runner.ts';
import { SlowTemplates } from './slow-templates.ts';
import { createTools } from './tools.ts';

const RESYNC = '*/10 * * * *';
const RETRY = 1000;
/** Alarms are times of day, so they are looked at again this often in case the clock has jumped. */
const LONGEST_SLEEP = 60_000;
/** What was decided by a wrong clock, such as a certificate's dates, is decided again soon after the clock is set. */
const CLOCK = { lookEvery: 10_000, jump: 300_000 };

export interface RunningControllers {
  stop(): Promise<void>;
  /** By stage. `error` is why it cannot commit, while it cannot. */
  stats(): Record<string, { queued: number; visits: number; error?: string }>;
}

/** Runs these controllers against the state on disk until stopped. A process that has opened that already passes it in. */
export async function runControllers(
  names: readonly string[],
  options: { state: string; listen: string; opened?: State },
  log: Log,
): Promise<RunningControllers> {
  const stages = await loadStages(names);
  const identity = requireIdentity(options.state);
  const written = stages.map(({ writes }) => writes);
  const state = options.opened ?? openProcessState(options.state, written);
  const templates = new SlowTemplates();
  const known = { mesh: identity.id, listen: options.listen };
  const tools = { ...createTools(state.content, createSealer(identity.secretKey), known), render: templates.render };
  // Watched first, so that a stage and those that read it start from the same objects.
  const unwatch = state.watch(written, () => undefined);
  const loops = stages.map((stage) => new Loop(stage, { state, tools, now: Date.now }, log));
  const quiet = { info: () => undefined, warn: () => undefined, debug: () => undefined, error: () => undefined };
  const resync = cron.schedule(RESYNC, () => loops.forEach(({ runner }) => runner.resync()), { logger: quiet });
  // node-cron skips a run that is late, and a busy controller is just the one that needs it.
  resync.on('execution:missed', () => loops.forEach(({ runner }) => runner.resync()));
  let offset = Date.now() - performance.now();
  const clockWatch = setInterval(() => {
    const before = offset;
    offset = Date.now() - performance.now();
    if (Math.abs(offset - before) > CLOCK.jump) loops.forEach(({ runner }) => runner.resync());
  }, CLOCK.lookEvery).unref();
  return {
    async stop() {
      clearInterval(clockWatch);
      await resync.destroy();
      await Promise.all([templates.stop(), ...loops.map((loop) => loop.stop())]);
      unwatch();
    },
    stats: () =>
      Object.fromEntries(
        loops.map(({ runner, error }) => [
          runner.stage.writes.name,
          { queued: runner.queued, visits: runner.visits, error },
        ]),
      ),
  };
}

/** Makes passes of one stage, one at a time, whenever there is news or an alarm is due. */
class Loop {
  readonly runner: StageRunner;
  error: string | undefined;
  readonly #log: Log;
  #running: Promise<void> | undefined;
  #again = false;
  #stopped = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(stage: Stage, deps: RunnerDeps, log: Log) {
    this.#log = log;
    this.runner = new StageRunner(stage, {
      ...deps,
      wake: () => this.#wake(),
      failed: (key, error) =>
        log.warn('a key is held after an error', { stage: stage.writes.name, key, error: messageOf(error) }),
    });
    this.#wake();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
    clearTimeout(this.#timer);
    this.runner.stop();
  }

  #wake(): void {
    this.#again = true;
    this.#running ??= breathe().then(() => this.#run());
  }

  async #run(): Promise<void> {
    clearTimeout(this.#timer);
    while (this.#again && !this.#stopped) {
      this.#again = false;
      boundLargeHeap();
      try {
        await this.runner.pass();
        this.error = undefined;
        // News from other processes arrives only in a turn of the event loop.
        if (this.#again) await breathe();
      } catch (error) {
        const stage = this.runner.stage.writes.name;
        if (this.error === undefined)
          this.#log.error('a stage cannot commit, and will try again', { stage, error: messageOf(error) });
        this.error = messageOf(error);
        break;
      }
    }
    this.#running = undefined;
    const due = this.error === undefined ? this.runner.nextAlarm : Date.now() + RETRY;
    if (due === undefined || this.#stopped) return;
    this.#timer = setTimeout(() => this.#wake(), Math.min(Math.max(due - Date.now(), 1), LONGEST_SLEEP));
  }
}
