import type { Declaration } from '../../resources/declaration.ts';
import { equal } from '../../resources/digest.ts';
import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { Declared } from '../../resources/shapes/shape.ts';
import { suspect, sweep } from './drift.ts';
import { InventoryStore } from './inventory-store.ts';
import { Order } from './order.ts';
import { Queues } from './queues.ts';
import { Secrets } from './secrets.ts';
import type { HostDeps } from './host-deps.ts';
import type { Operation } from './target.ts';
import { Trials } from './trials.ts';

export type Desired = Pick<Declaration, 'shapes' | 'removals'>;

/** The host's one behaviour: it makes the machine what the last declaration says, and keeps it so. */
export class Engine {
  readonly secrets = new Secrets();
  /** What has been reported. */
  readonly reports = new Map<string, ShapeReport>();
  readonly #deps: HostDeps;
  readonly #store: InventoryStore;
  readonly #queues: Queues;
  readonly #trials: Trials;
  readonly #stopWatching: (() => void)[];
  readonly #unreported = new Set<string>();
  #desired?: Desired;
  #resting: (() => void)[] = [];
  #stopped = false;

  constructor(hostDeps: HostDeps) {
    const log: HostDeps['log'] = (level, message, fields) => hostDeps.log(level, message, this.secrets.redact(fields));
    const deps = (this.#deps = { ...hostDeps, log });
    this.#store = new InventoryStore(deps);
    this.#queues = new Queues(deps, this.#store, {
      reported: (id) => this.#note(id),
      pumped: (order) => this.#review(order),
    });
    this.#trials = new Trials({
      host: deps,
      store: this.#store,
      queues: this.#queues,
      changed: (ids) => this.#assign(ids),
    });
    this.#stopWatching = Object.entries(deps.appliers).flatMap(
      ([type, applier]) => applier.watch?.((id) => void suspect(this.#queues, type, id)) ?? [],
    );
  }

  /** Call it once the declaration is on disk. */
  declare(desired: Desired): void {
    const before = this.#desired?.shapes.filter(({ trial }) => trial).map(({ id }) => id) ?? [];
    const first = !this.#desired;
    this.#desired = desired;
    this.secrets.learn([desired.shapes, this.#store.inventory]);
    this.#assign([...before, ...desired.shapes.filter(({ trial }) => trial).map(({ id }) => id)]);
    // Their applier learns from this which addresses are taken, before it gives any away.
    const containers = [...this.#queues.targets.values()].filter(
      ({ id }) => this.#store.entry(id)?.shape.type === 'container',
    );
    if (first && containers.length > 0) void this.#queues.survey(containers);
  }

  /** Looks for drift that no event told of. Resolves once the repairs are queued. */
  sweep(): Promise<void> {
    return sweep(this.#queues);
  }

  /** Forgets every failure and verdict, and reads everything back. What is right is not touched. */
  recheck(): void {
    this.#trials.forgetFailures();
    this.#assign([...this.#queues.targets.keys()]);
    for (const target of this.#queues.targets.values()) {
      target.failures = 0;
      this.#queues.wake(target, true);
    }
  }

  /** Resolves when nothing is being worked on. Failures may be waiting for their next attempt. */
  rest(): Promise<void> {
    this.#queues.pump();
    return this.#stopped ? Promise.resolve() : new Promise((resolve) => this.#resting.push(resolve));
  }

  /** The shapes that are being kept in place, which for a reverted trial are not those declared. */
  shapes(): Declared[] {
    return [...this.#queues.targets.values()].flatMap(({ operation }) =>
      operation.kind === 'ensure' ? [operation.shape] : [],
    );
  }

  /** With no declaration, that is what was last read back: a host that has lost its own takes no route down. */
  wholeReport(): Record<string, ShapeReport> {
    if (this.#desired) return Object.fromEntries(this.reports);
    this.secrets.learn(this.#store.inventory);
    const entries = Object.entries(this.#store.inventory.entries);
    return Object.fromEntries(entries.flatMap(([id, { ready }]) => (ready ? [[id, this.#redacted(ready)]] : [])));
  }

  /** Saves what has not been saved. */
  flush(): Promise<void> {
    return this.#store.sync();
  }

  /** Stops at once, as a crash would. The machine stays as it is. */
  stop(): void {
    this.#stopped = true;
    this.#queues.stop();
    this.#trials.stop();
    this.#store.close();
    for (const stop of [...this.#stopWatching.splice(0), ...this.#resting.splice(0)]) stop();
  }

  #assign(changed: string[]): void {
    if (!this.#desired || this.#stopped) return;
    const operations = new Map<string, Operation>();
    for (const [id, { shape }] of Object.entries(this.#store.inventory.entries)) {
      operations.set(id, { kind: 'unclaimed', digest: shape.digest, shape });
    }
    for (const { id, token } of this.#desired.removals) {
      operations.set(id, {
        kind: 'remove',
        digest: token,
        shape: this.#store.entry(id)?.shape ?? this.#unrecorded(id, token),
      });
    }
    for (const shape of this.#desired.shapes) operations.set(shape.id, { kind: 'ensure', digest: shape.digest, shape });
    this.#trials.amend(operations);
    this.#queues.assign(operations);
    for (const id of changed) this.#note(id);
  }

  /** Where the inventory was lost, a container is still known by its labels and a file by its original. */
  #unrecorded(id: string, digest: string): Declared | undefined {
    const [, type, name = ''] = /^(container|file):([^#]+)$/.exec(id) ?? [];
    if (!this.#store.inventory.incomplete) return undefined;
    if (type === 'container') return { id, digest, type, name, role: '', image: 'unknown' };
    return type === 'file' ? { id, digest, type, path: name, form: 'whole', content: '' } : undefined;
  }

  #note(id: string): void {
    // After the queues have had their turn, so that a shape that starts at once is never said to wait.
    if (this.#unreported.size === 0) queueMicrotask(() => queueMicrotask(() => this.#sendReports()));
    this.#unreported.add(id);
  }

  #sendReports(): void {
    const changes: Record<string, ShapeReport | null> = {};
    for (const id of this.#unreported) {
      const target = this.#queues.targets.get(id);
      const found = this.#trials.present(id, target?.report);
      const report = found && this.#redacted(found);
      // Until there is word of a new version, what was said of the old one stands under its own digest.
      if ((target && !report) || equal(report, this.reports.get(id))) continue;
      if (report) this.#log(id, report);
      if (report) this.reports.set(id, report);
      else this.reports.delete(id);
      changes[id] = report ?? null;
    }
    this.#unreported.clear();
    if (!this.#stopped && Object.keys(changes).length > 0) this.#deps.report(changes);
  }

  #redacted(report: ShapeReport): ShapeReport {
    const { message, fix, facts } = report;
    const { logs, output, diff, readBack } = facts ?? {};
    const said = this.secrets.redact({ message, fix, texts: { logs, output, diff, readBack } });
    // Through JSON, as it travels, which drops what is undefined.
    const hidden = { ...report, message: said.message, fix: said.fix, facts: facts && { ...facts, ...said.texts } };
    return JSON.parse(JSON.stringify(hidden)) as ShapeReport;
  }

  #log(id: string, { state, reason, message, digest }: ShapeReport): void {
    const last = this.reports.get(id);
    if (last?.state === state && last.digest === digest && last.reason === reason) return;
    if (state === 'waiting' || state === 'applying') this.#deps.log('debug', `shape ${state}`, { id, reason });
    else if (state === 'ready' || state === 'removed')
      this.#deps.log(last ? 'info' : 'debug', `shape ${state}`, { id });
    else this.#deps.log('warn', `shape ${state}`, { id, reason, cause: message });
  }

  #review(order: Order): void {
    this.#trials.review(order);
    if (this.#resting.length === 0 || this.#trials.busy) return;
    const now = new Order(this.#queues);
    if ([...this.#queues.targets.values()].some((target) => now.isMoving(target))) return;
    const resting = this.#resting.splice(0);
    this.#sendReports();
    for (const resolve of resting) resolve();
  }
}
