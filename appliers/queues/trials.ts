import { digestOf } from '../../resources/digest.ts';
import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { Declared } from '../../resources/shapes/shape.ts';
import type { InventoryStore } from './inventory-store.ts';
import type { Order } from './order.ts';
import type { Operation } from './target.ts';
import { type Change, recordFailure, Trial, type TrialDeps } from './trial.ts';

/** Opens a `Trial` for each group of shapes whose declared version is not the confirmed one. */
export class Trials {
  readonly #deps: TrialDeps;
  readonly #store: InventoryStore;
  readonly #byGroup = new Map<string, Trial>();
  #byId = new Map<string, Trial>();

  constructor(deps: Omit<TrialDeps, 'othersUnderWay'>) {
    const othersUnderWay = (trial: Trial): boolean =>
      [...this.#byGroup.values()].some((other) => other !== trial && other.is('underWay'));
    [this.#deps, this.#store] = [{ ...deps, othersUnderWay }, deps.store];
    for (const record of Object.values(this.#store.inventory.trials)) {
      if (record.trying === undefined) continue;
      const message = 'the host stopped before the change was confirmed';
      recordFailure(record, record.trying, { reason: 'Interrupted', message });
      this.#store.edited();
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
    this.#byId = new Map(
      [...this.#byGroup.values()].flatMap((trial) => [...trial.declared.keys()].map((id) => [id, trial])),
    );
  }

  /** What is said of a shape, given what was read back. */
  present(id: string, report: ShapeReport | undefined): ShapeReport | undefined {
    const trial = this.#byId.get(id);
    return trial ? trial.present(id, report) : report;
  }

  /** Moves on each trial whose shapes have come to rest. */
  review(order: Order): void {
    for (const trial of this.#byGroup.values()) trial.review(order);
  }

  get busy(): boolean {
    return [...this.#byGroup.values()].some((trial) => trial.is('underWay'));
  }

  /** Gives every reverted version another trial at the next `amend`. */
  forgetFailures(): void {
    for (const [group, record] of Object.entries(this.#store.inventory.trials)) {
      this.#close(group);
      delete record.verdict;
      this.#store.edited();
    }
  }

  stop(): void {
    for (const group of this.#byGroup.keys()) this.#close(group);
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
    let trial = this.#byGroup.get(group);
    if (trial?.change.fingerprint !== fingerprint) trial = this.#open({ group, fingerprint, record, members });
    const dropped = record.confirmed.filter(({ id }) => operations.get(id)?.kind === 'remove');
    trial.declared = new Map([...members, ...dropped].map(({ id }) => [id, operations.get(id)!.digest]));
    if (trial.is('oldVersion'))
      for (const id of trial.declared.keys()) operations.set(id, this.#undo(id, trial.change));
  }

  #undo(id: string, { record, fingerprint }: Change): Operation {
    const old = record.confirmed.find((shape) => shape.id === id);
    if (!old) return { kind: 'remove', digest: fingerprint, shape: this.#store.entry(id)?.shape, undoing: true };
    // What the old version needed may have moved on since, and must not stand in the way of going back.
    const after = [...(old.after ?? []), ...(old.needs ?? []).map((need) => need.id)];
    return { kind: 'ensure', digest: old.digest, shape: { ...old, needs: undefined, after } };
  }

  #open(change: Change): Trial {
    const { group, fingerprint, record, members } = change;
    this.#close(group);
    if (record.verdict?.fingerprint !== fingerprint) {
      record.verdict = undefined;
      // A shape that was in place before it joined the group is part of what to go back to.
      for (const { id } of members) {
        const entry = this.#store.entry(id);
        const known = record.confirmed.some((shape) => shape.id === id);
        if (entry?.ready && entry.shape.trial?.group !== group && !known) record.confirmed.push(entry.shape);
      }
    }
    const trial = new Trial(change, this.#deps);
    this.#byGroup.set(group, trial);
    return trial;
  }

  #close(group: string): void {
    this.#byGroup.get(group)?.close();
    this.#byGroup.delete(group);
  }
}

function fingerprintOf(shapes: Declared[]): string {
  return digestOf(shapes.map(({ id, digest }) => `${id} ${digest}`).sort()).slice(0, 32);
}
