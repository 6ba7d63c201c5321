import { setImmediate as breathe } from 'node:timers/promises';
import fastq from 'fastq';
import { notReady } from '../../resources/conditions.ts';
import { compare, equal } from '../../resources/digest.ts';
import { messageOf } from '../../resources/failure.ts';
import { deliveries } from '../../resources/records/declaration.ts';
import { reports } from '../../resources/records/link.ts';
import type { Document, RecordType } from '../../resources/records/record.ts';
import type { Source, Stage, Step, Tools } from '../../resources/stage.ts';
import type { Batch, Change, Mark, Progress, State } from '../state/state.ts';
import type { Reader } from './dependencies.ts';
import { Facts } from './facts.ts';
import { documentAfter } from './outcome.ts';
import { combine } from './progress.ts';

/** A key that its own stage keeps disturbing this often in one pass will never settle. */
const MOST_VISITS = 200;
const RETRY_AFTER_ERROR = 30_000;

export interface Surroundings {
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
  readonly #around: Surroundings;
  readonly #types: RecordType[];
  readonly #facts: Facts;
  readonly #marks = new Map<string, Mark | undefined>();
  readonly #keys = new Map<string, Reader>();
  readonly #sources = new Map<string, Reader & { source: Source; key: string }>();
  readonly #dirtySources = new Set<Reader & { source: Source; key: string }>();
  readonly #dirty = new Set<string>();
  readonly #alarms = new Map<string, number>();
  readonly #unsaved = new Map<string, Change>();
  readonly #queue = fastq.promise((key: string) => this.#visit(key), 1);
  readonly #stop: () => void;
  #inbox: Batch[] = [];
  #progress: Progress | undefined;
  #combined: ReturnType<typeof combine> | undefined;
  #significant = false;
  #breathedAt = 0;

  constructor(stage: Stage, around: Surroundings) {
    this.stage = stage;
    this.#around = around;
    this.#types = inputsOf(stage);
    this.#facts = new Facts(stage.writes.name, [stage.writes, ...this.#types], around.tools);
    for (const { journal, live } of stage.reads) if (!live && journal !== stage.writes.journal) this.#marks.set(journal, undefined);
    for (const document of around.state.list(stage.writes)) {
      // A damaged record that can be derived again is; a precious one stays damaged, and holds what reads it.
      if (document.damaged && !stage.writes.precious) this.#change(document.key, undefined);
      else this.#facts.set(stage.writes, document.key, document);
      this.#dirty.add(document.key);
    }
    this.#stop = around.state.watch(this.#types, (batch) => {
      this.#inbox.push(batch);
      around.wake?.();
    });
  }

  get queued(): number {
    return this.#dirty.size + this.#queue.length();
  }

  get nextAlarm(): number | undefined {
    let next: number | undefined;
    for (const at of this.#alarms.values()) if (next === undefined || at < next) next = at;
    return next;
  }

  /** Whether it committed anything. A commit that failed is thrown, and made again by the next pass. */
  async pass(): Promise<boolean> {
    for (const batch of this.#inbox.splice(0)) this.#accept(batch);
    const now = this.#around.now();
    for (const [key, at] of this.#alarms) if (at <= now && this.#alarms.delete(key)) this.#dirty.add(key);
    const { seen, agreed } = (this.#combined ??= combine(this.#marks));
    if (!agreed && !(this.stage.eager && seen.resource)) return false;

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
    await this.#around.state.put(this.stage.writes.journal, [...this.#unsaved.values()], progress);
    this.#unsaved.clear();
    this.#significant = false;
    this.#progress = progress;
    return true;
  }

  /** Visits every key again, and saves again any record that is no longer on disk as it was written. */
  resync(): void {
    const { writes } = this.stage;
    for (const [key, document] of this.#facts.table(writes).documents) {
      if (!document.damaged && !equal(this.#around.state.get(writes, key), document)) this.#unsaved.set(key, { type: writes, key, document });
    }
    for (const key of this.#keys.keys()) this.#dirty.add(key);
    this.#around.wake?.();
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
    const present = new Set(whole ? changes.map(({ type, key }) => `${type.name} ${key}`) : []);
    const vanished = this.#types
      .filter((type) => whole && type.journal === journal)
      .flatMap((type) => [...this.#facts.table(type).documents.keys()].map((key): Change => ({ type, key })))
      .filter(({ type, key }) => !present.has(`${type.name} ${key}`));
    for (const { type, key, document } of [...vanished, ...changes]) {
      this.#facts.set(type, key, document);
      this.stage.sources.forEach((source, index) => {
        const id = `${index} ${key}`;
        if (source.type.name !== type.name) return;
        const reader = this.#sources.get(id) ?? { source, key, facts: [], invalidate: () => void this.#dirtySources.add(reader) };
        if (document) this.#sources.set(id, reader);
        else this.#sources.delete(id);
        if (document) this.#dirtySources.add(reader);
        else {
          this.#dirtySources.delete(reader);
          this.#facts.forget(reader);
        }
      });
    }
  }

  #findKeys(): void {
    this.#facts.refresh();
    for (const reader of this.#dirtySources) {
      this.#dirtySources.delete(reader);
      try {
        for (const key of reader.source.keys(reader.key, this.#facts.viewFor(reader))) if (!this.#keys.has(key)) this.#dirty.add(key);
      } catch (error) {
        this.#around.failed?.(reader.key, error);
      }
    }
  }

  async #visit(key: string): Promise<void> {
    const { writes } = this.stage;
    this.#dirty.delete(key);
    const previous = this.#facts.table(writes).documents.get(key);
    if (previous?.damaged) return this.#around.failed?.(key, new Error(previous.damaged));
    const reader = this.#keys.get(key) ?? { facts: [], invalidate: () => void this.#dirty.add(key) };
    this.#keys.set(key, reader);
    this.visits += 1;
    const situation = { view: this.#facts.viewFor(reader), previous, now: this.#around.now() };
    const after = (step: Step<unknown>): Document | undefined => {
      if (step !== 'gone' && step.wakeAt !== undefined) this.#alarms.set(key, Math.max(step.wakeAt, situation.now + 1));
      else this.#alarms.delete(key);
      return documentAfter(step, { ...situation, type: writes.name, key });
    };
    let document: Document | undefined;
    try {
      document = after(await this.stage.reconcile(key, { ...situation, tools: this.#around.tools }));
    } catch (error) {
      this.#around.failed?.(key, error);
      const condition = notReady('Error', `${writes.name} ${key} is held as it was: ${messageOf(error)}`);
      document = after({ conditions: [condition], holds: previous?.holds, wakeAt: situation.now + RETRY_AFTER_ERROR });
    }
    if (!equal(previous, document)) {
      const moved = !equal(previous?.value, document?.value) || !equal(previous?.operations, document?.operations);
      this.#significant ||= moved;
      this.#change(key, document);
    }
    if (performance.now() - this.#breathedAt > 100) {
      // A long pass must not look like a hung process.
      if (this.#queue.length() > 0) await breathe();
      this.#breathedAt = performance.now();
    }
  }

  #change(key: string, document: Document | undefined): void {
    // Through JSON, so that the stage goes on with exactly what it would find after a restart.
    const stored = document && (JSON.parse(JSON.stringify(document)) as Document);
    this.#facts.set(this.stage.writes, key, stored);
    this.#unsaved.set(key, { type: this.stage.writes, key, document: stored });
  }
}

/** Refuses a stage that waits on its own rank or above, since two such could wait for each other for ever. */
function inputsOf({ writes, reads, feedback = [], operates, sources }: Stage): RecordType[] {
  const upward = reads.find((type) => type.rank >= writes.rank && !type.live && type.name !== writes.name);
  if (upward) throw new Error(`the ${writes.name} stage reads ${upward.name}, which is not of a lower rank: declare it as feedback`);
  const all = [...reads, ...feedback, ...(operates ? [reports, deliveries] : [])].filter(({ name }) => name !== writes.name);
  const stray = sources.find(({ type }) => !all.some(({ name }) => name === type.name));
  if (stray) throw new Error(`the ${writes.name} stage takes keys from ${stray.type.name}, and does not declare that it reads it`);
  return [...new Map(all.map((type) => [type.name, type])).values()];
}
