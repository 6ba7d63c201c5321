import { digestOf } from '../../resources/digest.ts';
import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { Declared } from '../../resources/shapes/shape.ts';
import type { TrialRecord, Verdict } from './inventory.ts';
import { judge, type Standing } from './judge.ts';
import type { InventoryStore } from './inventory-store.ts';
import type { Order } from './order.ts';
import { backoff, type HostDeps } from './host-deps.ts';
import { type Board, type Operation, signalled } from './target.ts';

/** A group that is half applied and slow to finish is judged anyway, after this long. */
const PATIENCE = 120_000;
const RETRY: Record<Verdict['reason'], [first: number, longest: number] | undefined> = {
  CutOff: undefined,
  LinkAway: [2000, 60_000],
  Interrupted: [5000, 3_600_000],
  NotApplied: [10_000, 300_000],
  ProbeFailed: [60_000, 3_600_000],
};

/** A version of a group that is not confirmed. */
interface Open {
  group: string;
  fingerprint: string;
  record: TrialRecord;
  members: Declared[];
  /** By id, the digest or token that each of its operations is reported under. */
  declared: Map<string, string>;
  phase: 'trying' | 'judging' | 'undoing' | 'asking' | 'reverted';
  /** How its shapes stood when it was last found to be harmless and unfinished. */
  unfinished?: string;
  /** No other group was unconfirmed while it was judged, so a link that it found cut is its own doing. */
  alone?: boolean;
  cancelTimer?: () => void;
}

export interface Court {
  board: Board;
  /** The operations or reports of these ids have changed. */
  changed(ids: string[]): void;
}

/** Puts each change to a trial group on trial, and the last confirmed version back where that fails. */
export class Trials {
  readonly #world: HostDeps;
  readonly #store: InventoryStore;
  readonly #court: Court;
  readonly #open = new Map<string, Open>();
  #byId = new Map<string, Open>();

  constructor(world: HostDeps, store: InventoryStore, court: Court) {
    [this.#world, this.#store, this.#court] = [world, store, court];
    for (const record of Object.values(store.inventory.trials)) {
      if (record.trying === undefined) continue;
      this.#convict(record, record.trying, {
        reason: 'Interrupted',
        message: 'the host stopped before the change was confirmed',
      });
    }
  }

  /** Changes the declared operations, in place, into those that are to be carried out. */
  amend(operations: Map<string, Operation>): void {
    const groups = new Map<string, Declared[]>();
    for (const { kind, shape } of operations.values()) {
      if (kind === 'ensure' && shape.trial)
        groups.set(shape.trial.group, [...(groups.get(shape.trial.group) ?? []), shape]);
    }
    const records = this.#store.inventory.trials;
    for (const group of Object.keys(records).filter((name) => !groups.has(name))) {
      this.#close(group);
      delete records[group];
      this.#store.edited();
    }
    for (const [group, members] of groups) this.#amendGroup(group, members, operations);
    this.#byId = new Map([...this.#open.values()].flatMap((open) => [...open.declared.keys()].map((id) => [id, open])));
  }

  /** What is said of a shape, given what was read back. */
  present(id: string, report: ShapeReport | undefined): ShapeReport | undefined {
    const open = this.#byId.get(id);
    if (!open) return report;
    const digest = open.declared.get(id)!;
    const { verdict } = open.record;
    if (open.phase === 'undoing' || open.phase === 'asking') {
      if (verdict?.failures === 1) return { digest, state: 'applying', reason: 'Reverting', message: verdict.message };
    }
    if (verdict) {
      const { reason, message, fix, logs, failures } = verdict;
      return { digest, state: 'reverted', reason, message, fix, facts: { logs, failures } };
    }
    if (report?.state !== 'ready' && report?.state !== 'removed') return report;
    return {
      digest,
      state: 'applying',
      reason: 'OnTrial',
      message: 'waits for a fresh connection to confirm it',
      facts: report.facts,
    };
  }

  /** Moves on each trial whose shapes have come to rest. */
  review(order: Order): void {
    for (const open of this.#open.values()) {
      if (open.phase !== 'trying' && open.phase !== 'undoing') continue;
      if (this.#involved(open).some((id) => order.isMoving(this.#court.board.targets.get(id)))) continue;
      if (open.phase === 'undoing') void this.#reverted(open);
      else if (open.unfinished !== this.#summary(open)) void this.#judge(open);
    }
  }

  get busy(): boolean {
    return [...this.#open.values()].some(isUnderWay);
  }

  /** Gives every reverted version another trial at the next `amend`. */
  pardon(): void {
    for (const [group, record] of Object.entries(this.#store.inventory.trials)) {
      this.#close(group);
      delete record.verdict;
      this.#store.edited();
    }
  }

  stop(): void {
    for (const group of this.#open.keys()) this.#close(group);
  }

  #amendGroup(group: string, members: Declared[], operations: Map<string, Operation>): void {
    const record = (this.#store.inventory.trials[group] ??= { confirmed: [] });
    const fingerprint = fingerprintOf(members);
    if (fingerprint === fingerprintOf(record.confirmed)) {
      this.#close(group);
      if (record.trying ?? record.verdict) this.#store.edited();
      record.trying = record.verdict = undefined;
      return;
    }
    let open = this.#open.get(group);
    if (open?.fingerprint !== fingerprint)
      open = this.#begin({ group, fingerprint, record, members, declared: new Map(), phase: 'trying' });
    const dropped = record.confirmed.filter(({ id }) => operations.get(id)?.kind === 'remove');
    open.declared = new Map([...members, ...dropped].map(({ id }) => [id, operations.get(id)!.digest]));
    if (open.phase === 'trying' || open.phase === 'judging') return;
    for (const id of open.declared.keys()) {
      const old = record.confirmed.find((shape) => shape.id === id);
      // What the old version needed may have moved on since, and must not stand in the way of going back.
      const after = [...(old?.after ?? []), ...(old?.needs ?? []).map((need) => need.id)];
      if (old) operations.set(id, { kind: 'ensure', digest: old.digest, shape: { ...old, needs: undefined, after } });
      else
        operations.set(id, {
          kind: 'remove',
          digest: fingerprint,
          shape: this.#store.entry(id)?.shape,
          undoing: true,
        });
    }
  }

  #begin(open: Open): Open {
    const { group, fingerprint, record, members } = open;
    this.#close(group);
    this.#open.set(group, open);
    if (record.verdict?.fingerprint === fingerprint) {
      open.phase = 'undoing';
      return open;
    }
    // A shape that was in place before it joined the group is part of what to go back to.
    for (const { id } of members) {
      const entry = this.#store.entry(id);
      const known = record.confirmed.some((shape) => shape.id === id);
      if (entry?.ready && entry.shape.trial?.group !== group && !known) record.confirmed.push(entry.shape);
    }
    record.verdict = undefined;
    this.#try(open);
    return open;
  }

  #try(open: Open): void {
    Object.assign(open, { phase: 'trying', unfinished: undefined });
    open.record.trying = open.fingerprint;
    this.#store.edited();
    this.#later(open, PATIENCE, () => open.phase === 'trying' && void this.#judge(open));
  }

  async #judge(open: Open): Promise<void> {
    Object.assign(open, { phase: 'judging', alone: !this.#hasCompany(open) });
    const current = (): boolean => this.#open.get(open.group) === open;
    let summary = '';
    const standing = (): Standing => {
      summary = this.#summary(open);
      open.alone &&= !this.#hasCompany(open);
      return this.#standing(open);
    };
    const outcome = await judge(this.#world, open.members, standing, current);
    if (!current()) return;
    if (outcome === 'unfinished') Object.assign(open, { phase: 'trying', unfinished: summary });
    else if (outcome === 'confirmed') {
      Object.assign(open.record, { confirmed: open.members, trying: undefined, verdict: undefined });
      this.#store.edited();
      // Where this cannot be saved, a restart merely holds the trial again.
      await this.#store.sync().catch(() => undefined);
      if (current()) this.#close(open.group);
    } else {
      this.#convict(open.record, open.fingerprint, outcome);
      this.#world.log('warn', 'undoing a change that was not confirmed', { group: open.group, cause: outcome.message });
      open.phase = 'undoing';
    }
    this.#court.changed([...open.declared.keys()]);
  }

  /** A link that answers once the change is undone was cut by it. One that stays silent was away anyway. */
  async #reverted(open: Open): Promise<void> {
    const verdict = open.record.verdict!;
    open.phase = 'asking';
    if (verdict.reason === 'LinkAway' && open.alone && (await this.#world.ping()) === undefined) {
      verdict.reason = 'CutOff';
      verdict.message = 'the change cut this node off from the control plane, so it was undone';
      verdict.fix = 'Correct the change. To try it again as it is, run `mesh rescue` for this node.';
      this.#store.edited();
    }
    if (this.#open.get(open.group) !== open) return;
    open.phase = 'reverted';
    this.#retryLater(open, verdict.failures);
    this.#court.changed([...open.declared.keys()]);
  }

  #retryLater(open: Open, failures: number): void {
    const pauses = RETRY[open.record.verdict!.reason];
    if (!pauses) return open.cancelTimer?.();
    this.#later(open, backoff(failures, ...pauses), async () => {
      const away = (await this.#world.ping()) !== undefined;
      if (this.#open.get(open.group) !== open) return;
      if (away) return this.#retryLater(open, failures + 1);
      if (this.#hasCompany(open)) return this.#retryLater(open, 1);
      this.#try(open);
      this.#court.changed([...open.declared.keys()]);
    });
  }

  #hasCompany(open: Open): boolean {
    return [...this.#open.values()].some((other) => other !== open && isUnderWay(other));
  }

  #convict(record: TrialRecord, fingerprint: string, cause: Omit<Verdict, 'fingerprint' | 'failures'>): void {
    const failures = record.verdict?.fingerprint === fingerprint ? record.verdict.failures + 1 : 1;
    Object.assign(record, { trying: undefined, verdict: { ...cause, fingerprint, failures } });
    this.#store.edited();
  }

  #standing(open: Open): Standing {
    const { board } = this.#court;
    const reports = [...open.declared.keys()].map((id) => ({ id, report: board.targets.get(id)?.report }));
    const failure = reports.find(({ report }) => report && ['failed', 'unknown', 'refused'].includes(report.state));
    if (failure) return { id: failure.id, ...failure.report! };
    const done = reports.every(
      ({ id, report }) => (report?.state === 'ready' && !board.owes(id)) || report?.state === 'removed',
    );
    return done ? 'applied' : 'unfinished';
  }

  #summary(open: Open): string {
    const { board } = this.#court;
    return [...open.declared.keys()].map((id) => `${board.targets.get(id)?.report?.state}${board.owes(id)}`).join();
  }

  #involved(open: Open): string[] {
    return [...open.declared.keys(), ...[...open.members, ...open.record.confirmed].flatMap(signalled)];
  }

  #later(open: Open, delay: number, act: () => unknown): void {
    open.cancelTimer?.();
    open.cancelTimer = this.#world.clock.after(delay, () => void act());
  }

  #close(group: string): void {
    this.#open.get(group)?.cancelTimer?.();
    this.#open.delete(group);
  }
}

function isUnderWay({ phase, unfinished }: Open): boolean {
  return phase !== 'reverted' && !(phase === 'trying' && unfinished);
}

function fingerprintOf(shapes: Declared[]): string {
  return digestOf(shapes.map(({ id, digest }) => `${id} ${digest}`).sort()).slice(0, 32);
}
