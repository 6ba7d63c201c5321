import { compare } from '../../../resources/digest.ts';
import { codeOf } from '../../../resources/failure.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import type { Backing, Writer } from './backing.ts';
import { byKey, Feed } from './feed.ts';
import type { Batch, Change, Mark, Progress, State } from './state.ts';

export interface CacheOptions {
  /** The records that it may put. It takes over their journals at once, or with `all` each when it first writes. */
  writes?: RecordType[] | 'all';
  /** A write was refused because a later writer has taken over. No further one will succeed. */
  onSuperseded?(error: unknown): void;
}

export interface CachedState extends State {
  /** Holds these types in memory from now on. A backing without `direct` reads can be asked for no others. */
  load(types: RecordType[]): Promise<void>;
  /** Ends all watches, and drops what is held. */
  close(): void;
}

/** The state as one process has it: what it watches is in memory, and its writes go through to the backing. */
export function cachedState(backing: Backing, { writes = [], onSuperseded }: CacheOptions = {}): CachedState {
  const feeds = new Map<string, Feed>();
  const loadedAhead = new Set<string>();
  const writers = new Map<string, Writer>();
  const mayWrite = ({ name }: RecordType): boolean => writes === 'all' || writes.some((type) => type.name === name);
  if (writes !== 'all') for (const journal of byJournal(writes).keys()) writerOf(journal);

  function writerOf(journal: string): Writer {
    if (!writers.has(journal)) writers.set(journal, backing.takeOver(journal));
    return writers.get(journal)!;
  }

  function feedOf(journal: string): Feed {
    if (!feeds.has(journal)) feeds.set(journal, new Feed(journal, backing));
    return feeds.get(journal)!;
  }

  function held<T>(type: RecordType<T>): ReadonlyMap<string, Document<T>> {
    const documents = feeds.get(type.journal)?.documents(type);
    if (!documents) throw new Error(`${type.name} records were read before they were loaded`);
    return documents;
  }

  const reads: NonNullable<Backing['direct']> = backing.direct ?? {
    get: (type, key) => held(type).get(key),
    keys: (type) => [...held(type).keys()].sort(compare),
    list: (type) => byKey(held(type)),
    mark: (journal) => feeds.get(journal)?.mark,
  };

  /** What this process writes and also watches is in memory as it is in the backing. */
  function list<T>(type: RecordType<T>): Document<T>[] {
    const own = mayWrite(type) ? feeds.get(type.journal)?.documents(type) : undefined;
    return own ? byKey(own) : reads.list(type);
  }

  async function put(journal: string, changes: Change[], progress?: Progress): Promise<Mark> {
    if (writes !== 'all') {
      const foreign = changes.find(({ type }) => type.journal !== journal || !mayWrite(type));
      if (foreign) throw new Error(`${foreign.type.name} records are written by ${foreign.type.writer} alone`);
      if (!writers.has(journal)) throw new Error(`the ${journal} journal is not this process's to write`);
    }
    try {
      return await writerOf(journal).commit(changes, progress);
    } catch (error) {
      if (codeOf(error) === 'SUPERSEDED') onSuperseded?.(error);
      throw error;
    }
  }

  function watch(types: RecordType[], listener: (batch: Batch) => void): () => void {
    if (!backing.direct) types.forEach(held);
    const stops = [...byJournal(types)].map(([journal, ofJournal]) => {
      const feed = feedOf(journal);
      if (backing.direct) void feed.subscription.load(ofJournal);
      const stop = feed.watch(ofJournal, listener);
      return () => {
        stop();
        if (feed.watched || loadedAhead.has(journal) || feeds.get(journal) !== feed) return;
        feeds.delete(journal);
        feed.subscription.stop();
      };
    });
    return () => stops.forEach((stop) => stop());
  }

  async function load(types: RecordType[]): Promise<void> {
    // An earlier writer may go on until it has been fenced off, so the records are read after that.
    await Promise.all([...writers.values()].map(({ token }) => token));
    const loading = [...byJournal(types)].map(([journal, ofJournal]) => {
      loadedAhead.add(journal);
      return feedOf(journal).subscription.load(ofJournal);
    });
    await Promise.all(loading);
  }

  function close(): void {
    feeds.forEach(({ subscription }) => subscription.stop());
    feeds.clear();
    loadedAhead.clear();
  }

  return { ...reads, list, put, watch, load, close, content: backing.content };
}

function byJournal(types: RecordType[]): Map<string, RecordType[]> {
  const groups = new Map<string, RecordType[]>();
  for (const type of types) groups.set(type.journal, [...(groups.get(type.journal) ?? []), type]);
  return groups;
}
