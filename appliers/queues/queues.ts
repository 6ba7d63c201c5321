import { messageOf } from '../../resources/failure.ts';
import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { Declared, ShapeType } from '../../resources/shapes/shape.ts';
import type { Applier, Item, Result } from '../applier.ts';
import { attemptEnsure, attemptRemove, failed, holds } from './attempt.ts';
import { Lane } from './lane.ts';
import type { Ledger } from './ledger.ts';
import { Order, type Wait } from './order.ts';
import { refusalOf } from './refusal.ts';
import { backoff, type Surroundings } from './surroundings.ts';
import { type Board, newTarget, type Operation, signalled, type Target } from './target.ts';

/** So many events for one target in so short a time mean that it is being changed back, or that it makes them itself. */
const FIGHT = { doubts: 20, within: 5000, pause: 2000 };

export interface Listener {
  reported(id: string): void;
  /** Everything that could be started has been. */
  pumped(order: Order): void;
}

/** Carries out the newest operation of each target, in order, and tries again where that fails. */
export class Queues implements Board {
  readonly targets = new Map<string, Target>();
  readonly due = new Set<Target>();
  readonly #world: Surroundings;
  readonly #ledger: Ledger;
  readonly #listener: Listener;
  readonly #lanes = new Map<ShapeType, Lane>();
  readonly #looked = new Set<Target>();
  readonly #holds = new Map<string, Promise<Map<string, Result | undefined>>>();
  #pumping = false;
  #stopped = false;

  constructor(world: Surroundings, ledger: Ledger, listener: Listener) {
    [this.#world, this.#ledger, this.#listener] = [world, ledger, listener];
    for (const [type, applier] of Object.entries(world.appliers)) {
      this.#lanes.set(type as ShapeType, new Lane(applier, (targets) => this.#work(applier, targets)));
    }
  }

  owes(id: string): boolean {
    return this.#ledger.owed(id) !== undefined;
  }

  /** Replaces all operations. One that is as it was goes on undisturbed. */
  assign(operations: Map<string, Operation>): void {
    for (const [id, target] of this.targets) {
      if (operations.has(id)) continue;
      // What is in hand may yet change the machine, so it stays in sight.
      const shape = target.running?.kind === 'ensure' ? target.running.shape : undefined;
      if (shape) operations.set(id, { kind: 'unclaimed', digest: shape.digest, shape });
      else if (!target.running) this.#drop(target);
    }
    const tags = new Set<string | undefined>();
    for (const [id, operation] of operations) {
      const target = this.targets.get(id) ?? newTarget(id, operation);
      if (this.targets.has(id) && target.operation.kind === operation.kind && target.operation.digest === operation.digest) continue;
      tags.add(tagOf(target.operation.shape)).add(tagOf(operation.shape));
      this.#begin(target, operation);
    }
    tags.delete(undefined);
    if (tags.size > 0) for (const target of this.targets.values()) if (tags.has(tagOf(target.operation.shape))) this.wake(target);
    for (const id of Object.keys(this.#ledger.inventory.owed)) if (!this.targets.has(id)) this.#ledger.settlement(id)();
    this.pump();
  }

  /** Makes a target due. With `doubt`, what needs it waits until it has been read back. */
  wake(target: Target, doubt = false): void {
    const { operation, report } = target;
    if (operation.kind === 'unclaimed' || report?.state === 'removed' || this.targets.get(target.id) !== target) return;
    if (doubt) target.verified = false;
    this.#looked.delete(target);
    if (doubt && !target.queued && !this.due.has(target)) {
      const now = this.#world.clock.now();
      target.doubts = target.doubts.filter((time) => now - time < FIGHT.within);
      if (target.doubts.length >= FIGHT.doubts) return this.#wakeIn(target, FIGHT.pause);
      target.doubts.push(now);
    }
    target.cancelTimer?.();
    target.cancelTimer = undefined;
    if (!target.queued) this.due.add(target);
    this.pump();
  }

  /** The targets, all of one type, that need `ensure`. Undefined where that could not be told. */
  async survey(targets: Target[]): Promise<Set<string> | undefined> {
    const items = targets.map((target) => this.itemOf(target));
    try {
      return new Set(await this.#world.appliers[items[0]!.shape.type]!.survey(items));
    } catch (error) {
      this.#world.log('warn', 'cannot survey', { type: items[0]?.shape.type, cause: messageOf(error) });
      return undefined;
    }
  }

  itemOf(target: Target): Item {
    const { operation } = target;
    const shape = operation.shape!;
    const ledger = this.#ledger;
    // An applier may keep an item, and use it when a newer operation has come and gone.
    const enter = () => (target.running === operation || (target.operation === operation && operation.kind === 'ensure') ? ledger.enter(shape) : ledger.entry(shape.id));
    return {
      shape,
      get memory() {
        return ledger.entry(shape.id)?.memory;
      },
      remember(memory) {
        const entry = enter();
        if (entry) entry.memory = memory;
        ledger.edited();
        return ledger.sync();
      },
      changing: () => {
        enter();
        for (const id of signalled(shape)) this.#owe(id, shape);
        return ledger.sync();
      },
      progress: (reason, message) => {
        // A failure stays in sight while it is tried again.
        if (target.running !== operation || target.operation !== operation || target.failures > 0) return;
        const wasReady = ledger.entry(shape.id)?.ready?.digest === operation.digest;
        this.#say(target, { state: 'applying', reason, message, facts: wasReady ? { wasReady } : undefined });
      },
    };
  }

  pump(): void {
    if (this.#pumping) return;
    this.#pumping = true;
    queueMicrotask(() => {
      this.#pumping = false;
      if (this.#stopped) return;
      const order = new Order(this);
      for (const target of [...this.due]) if (!target.running) this.#consider(target, order);
      this.#listener.pumped(new Order(this));
    });
  }

  stop(): void {
    this.#stopped = true;
    for (const lane of this.#lanes.values()) lane.stop();
    for (const target of this.targets.values()) target.cancelTimer?.();
  }

  #begin(target: Target, operation: Operation): void {
    const entry = this.#ledger.entry(target.id);
    const fresh = !this.targets.has(target.id);
    this.targets.set(target.id, target);
    target.cancelTimer?.();
    if (operation.kind === 'remove') operation.shape ??= target.running?.shape;
    const report = fresh && operation.kind === 'ensure' && entry?.ready?.digest === operation.digest ? entry.ready : undefined;
    const previous = entry && entry.shape.digest !== operation.digest ? (target.previous ?? entry.shape) : undefined;
    Object.assign(target, { operation, report, previous, tried: false, verified: false, failures: 0, doubts: [] });
    this.#listener.reported(target.id);
    this.due.delete(target);
    if (operation.kind !== 'unclaimed') return this.wake(target);
    target.tried = true;
    this.#world.appliers[operation.shape.type]?.forget?.(target.id);
    this.#say(target, { state: 'unclaimed', reason: 'Unclaimed', message: 'the mesh made it, and neither declares nor removes it' });
  }

  #drop(target: Target): void {
    target.cancelTimer?.();
    this.targets.delete(target.id);
    this.due.delete(target);
    this.#looked.delete(target);
    this.#listener.reported(target.id);
  }

  #consider(target: Target, order: Order): void {
    const { kind, shape } = target.operation;
    const refusal = shape && !(kind === 'remove' && shape.keep) ? refusalOf(shape, this.#world.appliers) : undefined;
    const lane = shape && this.#lanes.get(shape.type);
    if (refusal || !lane) {
      this.due.delete(target);
      const nothingToRemove = kind === 'remove' && !(refusal && this.#ledger.entry(target.id));
      target.running = target.operation;
      return void this.#finish(target, nothingToRemove ? { state: 'removed' } : refusal!);
    }
    const wait = order.waitOf(target);
    if (wait) return this.#hold(target, wait, order);
    this.due.delete(target);
    target.queued = true;
    lane.add(target);
  }

  /** What is in place stays `ready` while something that it needs is not, for as long as a survey bears that out. */
  #hold(target: Target, wait: Wait, order: Order): void {
    const { operation, report } = target;
    const waiting = (): void => this.#say(target, { state: 'waiting', reason: 'Waiting', message: wait.message });
    if (report && report.state !== 'waiting' && order.isMoving(target)) return;
    if (report?.state !== 'ready' || this.owes(target.id)) return waiting();
    if (this.#looked.has(target)) return;
    this.#looked.add(target);
    void this.survey([target]).then((drifted) => {
      if (target.operation !== operation || !this.due.has(target)) return;
      if (drifted?.size === 0) target.verified = true;
      else waiting();
      this.pump();
    });
  }

  async #work(applier: Applier, queued: Target[]): Promise<void> {
    for (const target of queued) target.queued = false;
    const order = new Order(this);
    // While it stood in the queue, its operation or what it needs may have changed.
    const targets = queued.filter((target) => {
      const { kind, shape } = target.operation;
      const current = this.targets.get(target.id) === target && kind !== 'unclaimed';
      if (current && shape && this.#world.appliers[shape.type] === applier && !refusalOf(shape, this.#world.appliers) && !order.waitOf(target)) return true;
      this.wake(target);
      return false;
    });
    for (const target of targets) target.running = target.operation;
    const work = targets.map((target) => ({ target, item: this.itemOf(target), kind: target.operation.kind }));
    const removals = work.filter(({ kind }) => kind === 'remove');
    if (removals.length > 0) {
      const results = await attemptRemove(applier, removals.map(({ item }) => item), this.#ledger);
      await Promise.all(removals.map(({ target }, index) => this.#finish(target, results[index]!)));
    }
    const ensures: typeof work = [];
    for (const job of work.filter(({ kind }) => kind === 'ensure')) {
      const tag = tagOf(job.item.shape);
      const held = tag === undefined ? undefined : (await this.#holdsOf(tag, applier)).get(job.target.id);
      if (held) await this.#finish(job.target, held);
      else ensures.push(job);
    }
    if (ensures.length === 0 || this.#stopped) return;
    const results = await attemptEnsure(applier, ensures.map(({ item }) => item), this.#ledger);
    await Promise.all(ensures.map(({ target }, index) => this.#finish(target, results[index]!)));
  }

  /** The files of a tag that are due together share one look. */
  #holdsOf(tag: string, applier: Applier): Promise<Map<string, Result | undefined>> {
    const tagged = [...this.targets.values()].filter(({ operation: { kind, shape } }) => kind === 'ensure' && tagOf(shape) === tag && !refusalOf(shape, this.#world.appliers));
    const key = tagged.map(({ operation }) => operation.digest).join();
    let looking = this.#holds.get(key);
    if (!looking) {
      const items = tagged.map((target) => this.itemOf(target));
      looking = holds(applier, items.map(({ shape }) => shape), items).then((results) => {
        this.#holds.delete(key);
        // All or nothing: one that is no longer held lets the others go.
        for (const [index, target] of tagged.entries()) if (!results[index] && target.report?.state === 'held' && !target.running) this.wake(target);
        return new Map(tagged.map(({ id }, index) => [id, results[index]]));
      });
      this.#holds.set(key, looking);
    }
    return looking;
  }

  async #finish(target: Target, answer: Result): Promise<void> {
    const operation = target.running!;
    let result = answer;
    if (result.state === 'removed') {
      // A removal is confirmed only once it is forgotten on disk, or a crash would bring it back as unclaimed.
      this.#ledger.forget(target.id);
      result = await this.#ledger.sync().then(() => answer, failed);
    }
    target.running = undefined;
    if (this.#stopped) return;
    this.pump();
    const { state, reason, message, fix, checkIn } = result;
    const { shape } = operation;
    if (target.operation !== operation) return void (state === 'ready' && shape && this.#ledger.enter(shape));
    const failing = state === 'failed' || state === 'unknown';
    if (state !== 'applying') target.failures = failing ? target.failures + 1 : 0;
    target.tried ||= state !== 'applying';
    target.verified = true;
    const facts = { ...result.facts };
    if (failing) facts.failures ??= target.failures;
    if (state === 'ready' ? shape?.type === 'container' : this.#ledger.entry(target.id)?.ready?.digest === operation.digest) facts.wasReady = true;
    this.#say(target, { state, reason, message, fix, facts: Object.keys(facts).length > 0 ? facts : undefined });
    if (state === 'ready' && shape) {
      target.previous = undefined;
      this.#ledger.noteReady(shape, target.report!);
      if (this.owes(target.id)) this.wake(target);
    }
    if (state === 'removed') this.due.delete(target);
    const delay = checkIn ?? (failing ? backoff(target.failures, 500, shape?.type === 'package' ? 300_000 : 60_000) : undefined);
    if (delay !== undefined && !this.due.has(target)) this.#wakeIn(target, delay);
  }

  #owe(id: string, by: Declared): void {
    const target = this.targets.get(id);
    if (!target?.operation.shape || target.operation.kind === 'unclaimed' || target.report?.state === 'removed' || id === by.id) return;
    this.#ledger.owe(id, by.restarts?.includes(id) ? 'restart' : 'reload');
    this.wake(target);
  }

  #wakeIn(target: Target, delay: number): void {
    target.cancelTimer?.();
    target.cancelTimer = this.#world.clock.after(delay, () => this.wake(target));
  }

  #say(target: Target, report: Omit<ShapeReport, 'digest'>): void {
    target.report = { digest: target.operation.digest, ...report };
    this.#listener.reported(target.id);
  }
}

function tagOf(shape: Declared | undefined): string | undefined {
  return shape?.type === 'file' ? shape.yields : undefined;
}
