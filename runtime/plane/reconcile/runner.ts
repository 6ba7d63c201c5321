import { setImmediate as breathe } from 'node:timers/promises';
import fastq from 'fastq';
import { notReady } from '../../../resources/sdk/conditions.ts';
import { compare, equal } from '../../../resources/digest.ts';
import { messageOf } from '../../../resources/failure.ts';
import { deliveries } from '../../../resources/records/declaration.ts';
import { reports } from '../../../resources/records/link.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import type { Stage, Step, Tools } from '../../../resources/sdk/stage.ts';
import { shareParts } from '../state/sharing.ts';
import type { Batch, Change, Mark, Progress, State } from '../state/state.ts';
import type { Reader } from './dependencies.ts';
import { Facts } from './facts.ts';
import { documentAfter } from './outcome.ts';
import { combine } from './progress.ts';
import { Sources } from './sources.ts';

/** A key that its own stage keeps disturbing this often in one pass will never settle. */
const MOST_VISITS = 200;
/** A resync goes in passes of this many keys, so that an edit need not wait for all of it. */
const RESYNC_AT_ONCE = 200;
/** Milliseconds between turns of the event loop in a long pass. The link accepts only one connection in each turn. */
const BREATH = 3;
const RETRY_AFTER_ERROR = 30_000;

export interface RunnerDeps {
  state: State;
  tools: Tools;
  now(): number;
  /** There is something for `pass` to do. */
  wake?(): void;
  failed?(key: string, error: unknown): void;
}

/** Runs one stage: it follows what the stage reads, visits the keys that this disturbs, and commits them as one batch. */
export class StageRunner {
  readonly stage: Stage;
  /** How many times a key has been reconciled. */
  visits = 0;
  readonly #deps: RunnerDeps;
  readonly #types: RecordType[];
  readonly #facts: Facts;
  readonly #marks = new Map<string, Mark | undefined>();
  readonly #keys = new Map<string, Reader>();
  readonly #sources: Sources;
  readonly #dirty = new Set<string>();
  readonly #alarms = new Map<string, number>();
  readonly #unsaved = new Map<string, Change>();
  readonly #queue = fastq.promise((key: string) => this.#visit(key), 1);
  readonly #stop: () => void;
  #inbox: Batch[] = [];
  #unchecked: string[] = [];
  #progress: Progress | undefined;
  #combined: ReturnType<typeof combine> | undefined;
  #significant = false;
  #breathedAt = 0;

  constructor(stage: Stage, deps: RunnerDeps) {
    this.stage = stage;
    this.#deps = deps;
    this.#types = inputsOf(stage);
    this.#facts = new Facts(stage.writes.name, [stage.writes, ...this.#types], deps.tools);
    this.#sources = new Sources(stage.sources, this.#facts);
    for (const { journal, live } of stage.reads)
      if (!live && journal !== stage.writes.journal) this.#marks.set(journal, undefined);
    for (const document of deps.state.list(stage.writes)) {
      // A damaged record that can be derived again is; an irreplaceable one stays damaged, and holds what reads it.
      if (document.damaged && !stage.writes.irreplaceable) this.#change(document.key, undefined);
      else this.#facts.set(stage.writes, document.key, document);
      this.#dirty.add(document.key);
    }
    this.#stop = deps.state.watch(this.#types, (batch) => {
      this.#inbox.push(batch);
      deps.wake?.();
    });
  }

  get queued(): number {
    return this.#dirty.size + this.#unchecked.length;
  }

  get nextAlarm(): number | undefined {
    let next: number | undefined;
    for (const at of this.#alarms.values()) if (next === undefined || at < next) next = at;
    return next;
  }

  /** Whether it committed anything. A commit that failed is thrown, and made again by the next pass. */
  async pass(): Promise<boolean> {
    for (const batch of this.#inbox.splice(0)) this.#accept(batch);
    const now = this.#deps.now();
    for (const [key, at] of this.#alarms) if (at <= now && this.#alarms.delete(key)) this.#dirty.add(key);
    const { seen, agreed } = (this.#combined ??= combine(this.#marks));
    if (!agreed && !(this.stage.eager && seen.resource)) return false;

    this.#resyncSome();
    const visits = new Map<string, number>();
    for (this.#findKeys(); this.#dirty.size > 0; this.#findKeys()) {
      const keys = [...this.#dirty].sort(compare);
      for (const key of keys) {
        visits.set(key, (visits.get(key) ?? 0) + 1);
        if ((visits.get(key) ?? 0) > MOST_VISITS) throw new Error(`${this.stage.writes.name}/${key} never settles`);
      }
      await Promise.all(keys.map((key) => this.#queue.push(key)));
    }
    if (this.#unsaved.size === 0 && this.#progress && equal(this.#progress.seen, seen)) return false;
    const progress = { seen, significant: this.#significant };
    await this.#deps.state.put(this.stage.writes.journal, [...this.#unsaved.values()], progress);
    this.#unsaved.clear();
    this.#significant = false;
    this.#progress = progress;
    return true;
  }

  /** Visits every key again, and saves again any record that is no longer on disk as it was written. */
  resync(): void {
    this.#unchecked = [...this.#keys.keys()];
    this.#deps.wake?.();
  }

  stop(): void {
    this.#stop();
    this.#inbox = [];
  }

  #accept({ journal, changes, whole, mark }: Batch): void {
    if (this.#marks.has(journal)) {
      this.#marks.set(journal, mark);
      this.#combined = undefined;
    }
    for (const { type, key, document } of whole ? [...this.#vanished(journal, changes), ...changes] : changes) {
      if (this.#facts.table(type).documents.get(key) === document) continue;
      this.#facts.set(type, key, document);
      this.#sources.changed(type, key, document !== undefined);
    }
  }

  #vanished(journal: string, all: Change[]): Change[] {
    return this.#types
      .filter((type) => type.journal === journal)
      .flatMap((type) => {
        const present = new Set(all.filter((it) => it.type.name === type.name).map(({ key }) => key));
        return [...this.#facts.table(type).documents.keys()]
          .filter((key) => !present.has(key))
          .map((key) => ({ type, key }));
      });
  }

  #findKeys(): void {
    this.#facts.refresh();
    this.#sources.ask((key) => this.#keys.has(key) || this.#dirty.add(key), this.#deps.failed);
  }

  #resyncSome(): void {
    const { writes } = this.stage;
    for (const key of this.#unchecked.splice(0, RESYNC_AT_ONCE)) {
      const document = this.#facts.table(writes).documents.get(key);
      if (document && !document.damaged && !equal(this.#deps.state.get(writes, key), document))
        this.#unsaved.set(key, { type: writes, key, document });
      this.#dirty.add(key);
    }
    if (this.#unchecked.length > 0) this.#deps.wake?.();
  }

  async #visit(key: string): Promise<void> {
    const { writes } = this.stage;
    this.#dirty.delete(key);
    const previous = this.#facts.table(writes).documents.get(key);
    if (previous?.damaged) return this.#deps.failed?.(key, new Error(previous.damaged));
    const reader = this.#keys.get(key) ?? { facts: [], invalidate: () => void this.#dirty.add(key) };
    this.#keys.set(key, reader);
    this.visits += 1;
    const situation = { view: this.#facts.viewFor(reader), previous, now: this.#deps.now() };
    const after = (step: Step<unknown>): Document | undefined => {
      if (
        step !== 'gone' &&
        !writes.declaresShapes &&
        Object.values(step.shapes ?? {}).some(({ length }) => length > 0)
      )
        throw new Error(`its shapes would reach no node, because the ${writes.name} record lacks \`declaresShapes\``);
      if (step !== 'gone' && step.wakeAt !== undefined) this.#alarms.set(key, Math.max(step.wakeAt, situation.now + 1));
      else this.#alarms.delete(key);
      if (step !== 'gone') void step.wakeOn?.then(() => (this.#dirty.add(key), this.#deps.wake?.()));
      return documentAfter(step, { ...situation, type: writes.name, key });
    };
    let document: Document | undefined;
    try {
      document = after(await this.stage.reconcile(key, { ...situation, tools: this.#deps.tools }));
    } catch (error) {
      this.#deps.failed?.(key, error);
      const condition = notReady('Error', `${writes.name} ${key} is held as it was: ${messageOf(error)}`);
      document = after({ conditions: [condition], holds: previous?.holds, wakeAt: situation.now + RETRY_AFTER_ERROR });
    }
    // An array that was pushed to has room to spare, and this one is kept.
    reader.facts = reader.facts.slice();
    if (!equal(previous, document)) {
      const moved = !equal(previous?.value, document?.value) || !equal(previous?.operations, document?.operations);
      this.#significant ||= moved;
      this.#change(key, document);
    }
    if (performance.now() - this.#breathedAt > BREATH) {
      if (this.#queue.length() > 0) await breathe();
      this.#breathedAt = performance.now();
    }
  }

  #change(key: string, document: Document | undefined): void {
    // Through JSON, so that the stage goes on with exactly what it would find after a restart.
    const stored = document && shareParts(this.stage.writes, JSON.parse(JSON.stringify(document)) as Document);
    this.#facts.set(this.stage.writes, key, stored);
    this.#unsaved.set(key, { type: this.stage.writes, key, document: stored });
  }
}

/** Refuses a stage that waits on its own rank or above, since two such could wait for each other for ever. */
function inputsOf({ writes, reads, feedback = [], sources }: Stage): RecordType[] {
  const upward = reads.find((type) => type.rank >= writes.rank && !type.live && type.name !== writes.name);
  if (upward)
    throw new Error(
      `the ${writes.name} stage reads ${upward.name}, which is not of a lower rank: declare it as feedback`,
    );
  const all = [...reads, ...feedback, ...(writes.declaresShapes ? [reports, deliveries] : [])].filter(
    ({ name }) => name !== writes.name,
  );
  const stray = sources.find(({ type }) => !all.some(({ name }) => name === type.name));
  if (stray)
    throw new Error(
      `the ${writes.name} stage takes keys from ${stray.type.name}, and does not declare that it reads it`,
    );
  return [...new Map(all.map((type) => [type.name, type])).values()];
}
