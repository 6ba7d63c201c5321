import { messageOf } from '../../resources/failure.ts';
import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { Declared, ShapeType } from '../../resources/shapes/shape.ts';
import type { Applier, Item, Result } from '../applier.ts';
import { attemptEnsure, attemptRemove, failed } from './attempt.ts';
import { Holds, tagOf } from './holds.ts';
import { itemOf } from './item.ts';
import { Lane } from './lane.ts';
import type { InventoryStore } from './inventory-store.ts';
import { Order, type Wait } from './order.ts';
import { pauseAfter, pauseForEvent, recordResult } from './outcome.ts';
import { refusalOf } from './refusal.ts';
import type { HostDeps } from './host-deps.ts';
import { type QueueState, newTarget, type Operation, renew, type Target } from './target.ts';

export interface Listener {
  reported(id: string): void;
  /** Everything that could be started has been. */
  pumped(order: Order): void;
}

/** Carries out the newest operation of each target, in order, and tries again where that fails. */
export class Queues implements QueueState {
  readonly targets = new Map<string, Target>();
  readonly due = new Set<Target>();
  readonly #deps: HostDeps;
  readonly #store: InventoryStore;
  readonly #listener: Listener;
  readonly #lanes = new Map<ShapeType, Lane>();
  readonly #looked = new Set<Target>();
  readonly #holds = new Holds();
  #pumping = false;
  #stopped = false;

  constructor(deps: HostDeps, store: InventoryStore, listener: Listener) {
    [this.#deps, this.#store, this.#listener] = [deps, store, listener];
    for (const [type, applier] of Object.entries(deps.appliers)) {
      this.#lanes.set(type as ShapeType, new Lane(applier, (targets) => this.#work(applier, targets)));
    }
  }

  owes(id: string): boolean {
    return this.#store.owed(id) !== undefined;
  }

  /** Replaces all operations. One that is as it was goes on undisturbed. */
  assign(operations: Map<string, Operation>): void {
    for (const [id, target] of this.targets) {
      if (operations.has(id)) continue;
      // What an applier is working on may yet change the machine, so it stays in sight.
      const shape = target.running?.kind === 'ensure' ? target.running.shape : undefined;
      if (shape) operations.set(id, { kind: 'unclaimed', digest: shape.digest, shape });
      else if (!target.running) this.#drop(target);
    }
    const tags = new Set<string | undefined>();
    for (const [id, operation] of operations) {
      const target = this.targets.get(id) ?? newTarget(id, operation);
      if (
        this.targets.has(id) &&
        target.operation.kind === operation.kind &&
        target.operation.digest === operation.digest
      )
        continue;
      tags.add(tagOf(target.operation.shape)).add(tagOf(operation.shape));
      this.#begin(target, operation);
    }
    tags.delete(undefined);
    if (tags.size > 0)
      for (const target of this.targets.values()) if (tags.has(tagOf(target.operation.shape))) this.wake(target);
    for (const id of Object.keys(this.#store.inventory.owed)) if (!this.targets.has(id)) this.#store.settlement(id)();
    this.pump();
  }

  /** Makes a target due. With `doubt`, what needs it waits until it has been read back. */
  wake(target: Target, doubt = false): void {
    const { operation, report } = target;
    if (operation.kind === 'unclaimed' || report?.state === 'removed' || this.targets.get(target.id) !== target) return;
    if (doubt) target.verified = false;
    this.#looked.delete(target);
    const pause = doubt && !target.queued && !this.due.has(target) ? pauseForEvent(target, this.#deps.clock.now()) : 0;
    if (pause > 0) return this.#wakeIn(target, pause);
    target.cancelTimer?.();
    if (!target.queued) this.due.add(target);
    this.pump();
  }

  /** The targets, all of one type, that need `ensure`. Undefined where that could not be told. */
  async survey(targets: Target[]): Promise<Set<string> | undefined> {
    const items = targets.map((target) => this.#itemOf(target));
    try {
      return new Set(await this.#deps.appliers[items[0]!.shape.type]!.survey(items));
    } catch (error) {
      this.#deps.log('warn', 'cannot survey', { type: items[0]?.shape.type, cause: messageOf(error) });
      return undefined;
    }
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
    const entry = this.#store.entry(target.id);
    const fresh = !this.targets.has(target.id);
    this.targets.set(target.id, target);
    target.cancelTimer?.();
    renew(target, operation, entry?.shape);
    if (fresh && operation.kind === 'ensure' && this.#wasReady(target)) target.report = entry?.ready;
    this.#listener.reported(target.id);
    this.due.delete(target);
    if (operation.kind !== 'unclaimed') return this.wake(target);
    target.tried = true;
    this.#deps.appliers[operation.shape.type]?.forget?.(target.id);
    this.#say(target, {
      state: 'unclaimed',
      reason: 'Unclaimed',
      message: 'the mesh made it, and neither declares nor removes it',
    });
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
    const refusal = shape && refusalOf(shape, this.#deps.appliers);
    if (refusal || !shape) {
      this.due.delete(target);
      const nothingToRemove = kind === 'remove' && (!refusal || shape.keep || !this.#store.entry(target.id));
      target.running = target.operation;
      return void this.#finish(target, nothingToRemove ? { state: 'removed' } : refusal!);
    }
    const wait = order.waitOf(target);
    if (wait) return this.#hold(target, wait, order);
    this.due.delete(target);
    target.queued = true;
    this.#lanes.get(shape.type)!.add(target);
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
      const isCurrent = this.targets.get(target.id) === target && target.operation.kind !== 'unclaimed';
      if (isCurrent && this.#applierOf(target) === applier && !order.waitOf(target)) return true;
      this.wake(target);
      return false;
    });
    for (const target of targets) target.running = target.operation;
    const jobs = targets.map((target) => ({ target, item: this.#itemOf(target), kind: target.operation.kind }));
    for (const [kind, attempt] of [
      ['remove', attemptRemove],
      ['ensure', attemptEnsure],
    ] as const) {
      const free: typeof jobs = [];
      for (const job of jobs.filter((each) => each.kind === kind)) {
        const tag = kind === 'ensure' ? tagOf(job.item.shape) : undefined;
        const held = tag === undefined ? undefined : (await this.#holdsOf(tag, applier)).get(job.target.id);
        const guards = order.guardsOf(job.target);
        if (held) await this.#finish(job.target, held);
        else if (guards.length > 0 && (await this.survey(guards))?.size !== 0) {
          // Nothing is made or started on data that was last checked a while ago.
          job.target.running = undefined;
          for (const guard of guards) this.wake(guard, true);
          this.wake(job.target);
        } else free.push(job);
      }
      if (free.length === 0 || this.#stopped) continue;
      const results = await attempt(
        applier,
        free.map(({ item }) => item),
        this.#store,
      );
      await Promise.all(free.map(({ target }, index) => this.#finish(target, results[index]!)));
    }
  }

  async #holdsOf(tag: string, applier: Applier): Promise<Map<string, Result>> {
    const isTagged = ({ operation: { kind, shape } }: Target): boolean => kind === 'ensure' && tagOf(shape) === tag;
    const tagged = [...this.targets.values()].filter((target) => isTagged(target) && this.#applierOf(target));
    const held = await this.#holds.of(
      applier,
      tagged.map((target) => this.#itemOf(target)),
    );
    // All or nothing: one that is no longer held lets the others go.
    if (held.size === 0)
      for (const target of tagged) if (target.report?.state === 'held' && !target.running) this.wake(target);
    return held;
  }

  async #finish(target: Target, answer: Result): Promise<void> {
    const operation = target.running!;
    let result = answer;
    if (result.state === 'removed') {
      // A removal is confirmed only once it is forgotten on disk, or a crash would bring it back as unclaimed.
      this.#store.forget(target.id);
      result = await this.#store.sync().then(() => answer, failed);
    }
    target.running = undefined;
    if (this.#stopped) return;
    this.pump();
    const isReady = result.state === 'ready';
    if (target.operation !== operation) return void (isReady && this.#store.enter(operation.shape!));
    this.#say(target, recordResult(target, result, this.#wasReady(target)));
    if (isReady) this.#store.noteReady(operation.shape!, target.report!);
    if (isReady && this.owes(target.id)) this.wake(target);
    if (result.state === 'removed') this.due.delete(target);
    const pause = pauseAfter(target, result);
    if (pause !== undefined && !this.due.has(target)) this.#wakeIn(target, pause);
  }

  /** None for a shape that is refused. */
  #applierOf({ operation: { shape } }: Target): Applier | undefined {
    return shape && !refusalOf(shape, this.#deps.appliers) ? this.#deps.appliers[shape.type] : undefined;
  }

  #itemOf(target: Target): Item {
    const shape = target.operation.shape!;
    return itemOf(target, this.#store, {
      owe: (id) => this.#owe(id, shape),
      progress: (reason, message) => {
        this.#say(target, {
          state: 'applying',
          reason,
          message,
          facts: this.#wasReady(target) ? { wasReady: true } : undefined,
        });
      },
    });
  }

  #wasReady({ id, operation }: Target): boolean {
    return this.#store.entry(id)?.ready?.digest === operation.digest;
  }

  #owe(id: string, by: Declared): void {
    const target = this.targets.get(id);
    if (!target?.operation.shape || target.operation.kind === 'unclaimed' || target.report?.state === 'removed') return;
    this.#store.owe(id, by.restarts?.includes(id) ? 'restart' : 'reload');
    this.wake(target);
  }

  #wakeIn(target: Target, delay: number): void {
    target.cancelTimer?.();
    target.cancelTimer = this.#deps.clock.after(delay, () => this.wake(target));
  }

  #say(target: Target, report: Omit<ShapeReport, 'digest'>): void {
    target.report = { digest: target.operation.digest, ...report };
    this.#listener.reported(target.id);
  }
}
