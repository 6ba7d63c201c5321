import { initialTransition, transition } from 'xstate';
import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { Declared } from '../../resources/shapes/shape.ts';
import { backoff, type HostDeps } from './host-deps.ts';
import type { InventoryStore } from './inventory-store.ts';
import type { TrialRecord, Verdict } from './inventory.ts';
import type { Order } from './order.ts';
import { type QueueState, signalled } from './target.ts';
import { type TrialAction, type TrialEvent, trialMachine, type TrialTag } from './trial-machine.ts';
import { type Cause, type Progress, verify } from './verify.ts';

/** A group that is half applied and slow to finish is verified anyway, after this long. */
const APPLY_DEADLINE = 120_000;
const RETRY: Record<Exclude<Verdict['reason'], 'CutOff'>, [first: number, longest: number]> = {
  LinkAway: [2000, 60_000],
  Interrupted: [5000, 3_600_000],
  NotApplied: [10_000, 300_000],
  ProbeFailed: [60_000, 3_600_000],
};

/** A version of a group that is not confirmed. */
export interface Change {
  group: string;
  fingerprint: string;
  members: Declared[];
  record: TrialRecord;
}

export interface TrialDeps {
  host: HostDeps;
  store: InventoryStore;
  queues: QueueState;
  /** The operations or reports of these ids have changed. */
  changed(ids: string[]): void;
  othersUnderWay(trial: Trial): boolean;
}

/** Runs `trialMachine` for one change: carries out its actions, and sends it what came of them. */
export class Trial {
  readonly change: Change;
  /** By id, the digest or token that each of its operations is reported under. */
  declared = new Map<string, string>();
  /** It is confirmed or replaced, and does nothing more. */
  closed = false;
  readonly #deps: TrialDeps;
  #snapshot = initialTransition(trialMachine)[0];
  /** How its shapes stood when it was last verified. */
  #verified = '';
  /** No other group was under way while it was verified, so a link that it found cut is its own doing. */
  #alone = false;
  #cancelTimer?: () => void;

  readonly #actions: Record<TrialAction, () => unknown> = {
    markUnconfirmed: () => {
      this.change.record.trying = this.change.fingerprint;
      this.#deps.store.edited();
    },
    startDeadline: () => this.#after(APPLY_DEADLINE, () => this.#send({ type: 'overdue' })),
    verify: () => this.#verify(),
    saveConfirmed: () => this.#saveConfirmed(),
    close: () => this.close(),
    diagnose: () => this.#diagnose(),
    scheduleRetry: () => this.#scheduleRetry(this.change.record.verdict!.failures),
  };

  constructor(change: Change, deps: TrialDeps) {
    [this.change, this.#deps] = [change, deps];
    this.#send({ type: 'declared', failedBefore: change.record.verdict?.fingerprint === change.fingerprint });
  }

  is(tag: TrialTag): boolean {
    return !this.closed && this.#snapshot.hasTag(tag);
  }

  /** Moves on if its shapes have come to rest. */
  review(order: Order): void {
    const { members, record } = this.change;
    if (!this.#snapshot.can({ type: 'settled' })) return;
    const involved = [...this.declared.keys(), ...[...members, ...record.confirmed].flatMap(signalled)];
    if (involved.some((id) => order.isMoving(this.#deps.queues.targets.get(id)))) return;
    if (!this.#snapshot.matches('waiting') || this.#verified !== this.#summary()) this.#send({ type: 'settled' });
  }

  /** What is said of one of its shapes, given what was read back. */
  present(id: string, report: ShapeReport | undefined): ShapeReport | undefined {
    const digest = this.declared.get(id)!;
    const { verdict } = this.change.record;
    if (verdict?.failures === 1 && this.is('oldVersion') && this.is('underWay')) {
      return { digest, state: 'applying', reason: 'Reverting', message: verdict.message };
    }
    if (verdict) {
      const { reason, message, fix, logs, failures } = verdict;
      return { digest, state: 'reverted', reason, message, fix, facts: { logs, failures } };
    }
    if (report?.state !== 'ready' && report?.state !== 'removed') return report;
    const message = 'waits for a fresh connection to confirm it';
    return { digest, state: 'applying', reason: 'OnTrial', message, facts: report.facts };
  }

  close(): void {
    this.closed = true;
    this.#cancelTimer?.();
  }

  #send(event: TrialEvent): void {
    if (this.closed) return;
    const [next, actions] = transition(trialMachine, this.#snapshot, event);
    this.#snapshot = next;
    for (const { type } of actions as { type: TrialAction }[]) void this.#actions[type]();
  }

  /** For an event that may change which version is wanted, or what is reported. */
  #sendAndReport(event: TrialEvent): void {
    this.#send(event);
    this.#deps.changed([...this.declared.keys()]);
  }

  async #verify(): Promise<void> {
    const { host, store } = this.#deps;
    this.#alone = true;
    const progress = (): Progress => {
      this.#verified = this.#summary();
      this.#alone &&= !this.#deps.othersUnderWay(this);
      return this.#progress();
    };
    const outcome = await verify(host, this.change.members, progress, () => !this.closed);
    if (this.closed) return;
    if (outcome === 'passed') return this.#send({ type: 'passed' });
    if (outcome === 'unfinished') return this.#sendAndReport({ type: 'unfinished' });
    recordFailure(this.change.record, this.change.fingerprint, outcome);
    store.edited();
    host.log('warn', 'undoing a change that was not confirmed', { group: this.change.group, cause: outcome.message });
    this.#sendAndReport({ type: 'failed' });
  }

  async #saveConfirmed(): Promise<void> {
    Object.assign(this.change.record, { confirmed: this.change.members, trying: undefined, verdict: undefined });
    this.#deps.store.edited();
    // Where this cannot be saved, a restart merely holds the trial again.
    await this.#deps.store.sync().catch(() => undefined);
    this.#sendAndReport({ type: 'saved' });
  }

  async #diagnose(): Promise<void> {
    const verdict = this.change.record.verdict!;
    if (verdict.reason === 'LinkAway' && this.#alone && (await this.#deps.host.ping()) === undefined) {
      verdict.reason = 'CutOff';
      verdict.message = 'the change cut this node off from the control plane, so it was undone';
      verdict.fix = 'Correct the change. To try it again as it is, run `mesh rescue` for this node.';
      this.#deps.store.edited();
    }
    if (!this.closed) this.#sendAndReport({ type: 'diagnosed', cutOff: verdict.reason === 'CutOff' });
  }

  /** A new try is of use only while the control plane answers, and tells most when it is the only one. */
  #scheduleRetry(failures: number): void {
    const pauses = RETRY[this.change.record.verdict!.reason as keyof typeof RETRY];
    this.#after(backoff(failures, ...pauses), async () => {
      const away = (await this.#deps.host.ping()) !== undefined;
      if (this.closed) return;
      if (away) this.#scheduleRetry(failures + 1);
      else if (this.#deps.othersUnderWay(this)) this.#scheduleRetry(1);
      else this.#sendAndReport({ type: 'retry' });
    });
  }

  #progress(): Progress {
    const { queues } = this.#deps;
    const reports = [...this.declared.keys()].map((id) => ({ id, report: queues.targets.get(id)?.report }));
    const failure = reports.find(({ report }) => report && ['failed', 'unknown', 'refused'].includes(report.state));
    if (failure) return { id: failure.id, ...failure.report! };
    const done = reports.every(
      ({ id, report }) => (report?.state === 'ready' && !queues.owes(id)) || report?.state === 'removed',
    );
    return done ? 'applied' : 'unfinished';
  }

  #summary(): string {
    const { queues } = this.#deps;
    return [...this.declared.keys()].map((id) => `${queues.targets.get(id)?.report?.state}${queues.owes(id)}`).join();
  }

  #after(delay: number, act: () => unknown): void {
    this.#cancelTimer?.();
    this.#cancelTimer = this.#deps.host.clock.after(delay, () => void act());
  }
}

export function recordFailure(record: TrialRecord, fingerprint: string, cause: Cause): void {
  const failures = record.verdict?.fingerprint === fingerprint ? record.verdict.failures + 1 : 1;
  Object.assign(record, { trying: undefined, verdict: { ...cause, fingerprint, failures } });
}
