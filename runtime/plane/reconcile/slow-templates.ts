import { setImmediate as breathe } from 'node:timers/promises';
import { digestOfBytes } from '../../../resources/digest.ts';
import type { Tools } from '../../../resources/sdk/stage.ts';
import { checkVariables, isTemplate, Rendering, renderTemplate } from '../../../resources/templates/render.ts';
import { readPath, type Snapshot, snapshotOf } from '../../../resources/templates/snapshot.ts';

type Scope = Record<string, unknown>;

/** A template that takes more steps than this is slow. Fewer will do while slow ones are waiting. */
const QUICK = { steps: 5000, whileBusy: 500, milliseconds: 50 };
/** Milliseconds of work between two turns of the event loop. */
const SLICE = 2;
/** Each gets this many milliseconds before any gets more, the newest first, so that a short one is not queued. */
const FIRST_TRY = 10;
/** Every key is visited in ten minutes, so what has not been asked for in this time is no longer wanted. */
const KEPT = 25 * 60_000;

interface Job {
  text: string;
  snapshot: Snapshot;
  ended: Promise<void>;
  end(): void;
  outcome?: { text: string } | { error: unknown };
  askedAt: number;
}

/** Renders a quick template at once, and a slow one in the background, where it holds up nothing else. */
export class SlowTemplates {
  /** By digest, the texts that have been found slow, and when each was last asked for. */
  readonly #slow = new Map<string, number>();
  readonly #jobs = new Map<string, Job>();
  readonly #untried: Job[] = [];
  readonly #long: Job[] = [];
  #working: Promise<void> | undefined;
  #stopped = false;
  #tidiedAt = performance.now();

  readonly render: NonNullable<Tools['render']> = (text, scope, unwatched) => {
    if (!isTemplate(text)) return text;
    const [name, now] = [digestOfBytes(text), performance.now()];
    this.#tidy(now);
    checkVariables(text, scope);
    if (!this.#slow.has(name)) {
      const quick = new Rendering(text, scope).advance(
        QUICK.milliseconds,
        this.#working ? QUICK.whileBusy : QUICK.steps,
      );
      if (quick !== undefined) return quick;
    }
    this.#slow.set(name, now);
    const snapshot = snapshotOf(text, unwatched);
    return snapshot ? this.#result(this.#jobFor(text, snapshot, now), scope) : renderTemplate(text, scope);
  };

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#working;
  }

  #result({ outcome, ended, snapshot }: Job, scope: Scope): string | Promise<void> {
    if (!outcome) return ended;
    // The caller learns of each read as if it had just been made: a secret among them makes the text one.
    for (const path of snapshot.reads) readPath(scope, path);
    if ('error' in outcome) throw outcome.error;
    return outcome.text;
  }

  #jobFor(text: string, snapshot: Snapshot, now: number): Job {
    let job = this.#jobs.get(snapshot.digest);
    if (!job) {
      let end!: () => void;
      job = { text, snapshot, ended: new Promise((resolve) => (end = resolve)), end, askedAt: now };
      this.#jobs.set(snapshot.digest, job);
      this.#untried.push(job);
      this.#working ??= this.#work();
    }
    job.askedAt = now;
    return job;
  }

  /** Only two are ever under way, since each may take much memory. */
  async #work(): Promise<void> {
    let first: { job: Job; rendering?: Rendering } | undefined, long: typeof first;
    for (await breathe(); !this.#stopped; await breathe()) {
      first ??= this.#untried.length > 0 ? { job: this.#untried.pop()! } : undefined;
      long ??= this.#long.length > 0 ? { job: this.#long.shift()! } : undefined;
      const turn = first ?? long;
      if (!turn) break;
      const { job } = turn;
      try {
        const text = (turn.rendering ??= new Rendering(job.text, job.snapshot.scope)).advance(SLICE);
        if (text !== undefined) job.outcome = { text };
      } catch (error) {
        job.outcome = { error };
      }
      if (job.outcome) job.end();
      else if (turn === first && turn.rendering!.spent > FIRST_TRY) this.#long.push(job);
      else continue;
      if (turn === first) first = undefined;
      else long = undefined;
    }
    this.#working = undefined;
  }

  #tidy(now: number): void {
    if (now - this.#tidiedAt < 60_000) return;
    this.#tidiedAt = now;
    for (const [name, at] of this.#slow) if (now - at > KEPT) this.#slow.delete(name);
    for (const [digest, { outcome, askedAt }] of this.#jobs)
      if (outcome && now - askedAt > KEPT) this.#jobs.delete(digest);
  }
}
