import { digestOf } from '../../resources/digest.ts';
import type { Probe } from '../../resources/shapes/probe.ts';
import type { Result } from '../applier.ts';
import { ask, type Miss } from '../probes/ask.ts';
import { Checker } from '../probes/checker.ts';
import { namesIn, textOrNone } from '../profile/proc.ts';
import type { ServiceItem } from './item.ts';
import type { ServiceManager } from './manager.ts';

/** Quicker than a route's probe, so that a daemon is found at fault before all that goes through it. */
const PACE = { every: 5000, timeout: 4000 };
/** A command costs a process. */
const COMMAND_PACE = { every: 10_000, timeout: 4000 };
/** How long it may be unhealthy before a restart. That doubles with each one, until it has been well for a while. */
const GRACE = { first: 10_000, longest: 300_000, forgivenAfter: 60_000 };

/** The health of each service that has a check, by its shape's id. */
export class Healths {
  changed: (id: string) => void = () => undefined;
  readonly #all = new Map<string, ServiceHealth>();

  /** Its checks begin with the first call. */
  of({ shape: { id, health }, memory }: ServiceItem): ServiceHealth | undefined {
    if (this.#all.get(id)?.digest !== (health && digestOf(health))) this.forget(id);
    if (health && !this.#all.has(id))
      this.#all.set(id, new ServiceHealth(health, memory?.answered === true, () => this.changed(id)));
    return this.#all.get(id);
  }

  /** What to report of a service that runs, unless it is well. */
  async trouble(item: ServiceItem): Promise<Result | undefined> {
    const { hasAnswered, illness } = this.of(item) ?? {};
    // So that a host which starts beside a daemon that hangs knows that it once did not.
    if (hasAnswered && !item.memory?.answered) await item.remember({ ...item.memory, answered: true });
    if (!illness) return undefined;
    const { name } = item.shape;
    return {
      state: 'failed',
      reason: 'Unhealthy',
      message: `${name} runs, but does not answer: ${illness.cause}`,
      fix: `Its host restarts it, less often each time. If that does not help, read the log of ${name} on the node.`,
      facts: { failures: 1 },
      checkIn: Math.max(illness.restartIn, 100),
    };
  }

  forget(id: string): void {
    this.#all.get(id)?.stop();
    this.#all.delete(id);
  }

  stop(): void {
    for (const id of this.#all.keys()) this.forget(id);
  }
}

/** Whether one running service answers, and when it is due a restart for not doing so. */
export class ServiceHealth {
  /** Of its probe. */
  readonly digest: string;
  /** One that has never answered is not helped by a restart. What waits for its first answer says what is wrong. */
  hasAnswered: boolean;
  readonly #probe: Probe;
  readonly #changed: () => void;
  readonly #ask: typeof ask;
  #checker: Checker;
  #ill?: { miss: Miss; since: number };
  #wellSince = Infinity;
  #restarts = 0;

  constructor(probe: Probe, hasAnswered: boolean, changed: () => void, asking = ask) {
    [this.digest, this.hasAnswered] = [digestOf(probe), hasAnswered];
    [this.#probe, this.#changed, this.#ask] = [probe, changed, asking];
    this.#checker = this.#check();
  }

  /** What is wrong, and the milliseconds until its restart is due. */
  get illness(): { cause: string; restartIn: number } | undefined {
    if (!this.#ill) return undefined;
    const grace = Math.min(GRACE.first * 2 ** this.#restarts, GRACE.longest);
    return { cause: this.#ill.miss.message, restartIn: this.#ill.since + grace - performance.now() };
  }

  /** It has been started afresh. One that was ill stays so until it answers. */
  async started(): Promise<void> {
    this.#checker.stop();
    this.#checker = this.#check();
    if (!this.#ill) return;
    this.#restarts++;
    this.#ill.since = performance.now();
    await this.#checker.settle(1000);
  }

  stop(): void {
    this.#checker.stop();
  }

  #check(): Checker {
    const pace = 'command' in this.#probe ? COMMAND_PACE : PACE;
    return new Checker(
      (timeout) => this.#ask(this.#probe, timeout),
      pace,
      () => this.#judge(),
    );
  }

  #judge(): void {
    const [{ verdict }, now] = [this.#checker, performance.now()];
    if (verdict === 'answers') {
      if (this.hasAnswered && !this.#ill) return;
      [this.hasAnswered, this.#ill, this.#wellSince] = [true, undefined, now];
    } else {
      if (!verdict || !this.hasAnswered) return;
      if (!this.#ill && now - this.#wellSince >= GRACE.forgivenAfter) this.#restarts = 0;
      this.#ill = { miss: verdict, since: this.#ill?.since ?? now };
    }
    this.#changed();
  }
}

/** A stopped process does not hear that it is to end. systemd sees to that by itself, and OpenRC does not. */
export async function continueProcesses(manager: ServiceManager, name: string): Promise<void> {
  const stopped = namesIn('/proc').filter((pid) => /^\d+ \(.*\) T /s.test(textOrNone(`/proc/${pid}/stat`)));
  for (const pid of stopped.map(Number)) {
    try {
      if ((await manager.serviceOf(pid)) === name) process.kill(pid, 'SIGCONT');
    } catch {
      // It has ended meanwhile.
    }
  }
}
