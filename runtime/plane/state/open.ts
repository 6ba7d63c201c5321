import { type FSWatcher, mkdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import { openContent } from './content.ts';
import { Feed } from './feed.ts';
import { JournalReader, JournalWriter } from './journal.ts';
import { RecordFiles } from './records.ts';
import { type Batch, type Change, type Mark, nextMark, type Progress, type State } from './state.ts';

/** File events are hints, so the journals are also looked at this often. */
const POLL = 5000;

/** The state in a folder. Without `writer` it can only be read; with it, only that process's records can be put. */
export function openState(folder: string, writer?: (type: RecordType) => boolean): State {
  const files = new RecordFiles(folder);
  const journals = join(folder, 'journal');
  const written = new Map<string, { writer: JournalWriter; mark?: Mark; last: Promise<unknown> }>();
  const feeds = new Map<string, Feed>();
  let watching: { events: FSWatcher; timer: NodeJS.Timeout } | undefined;

  function wake(journal: string | null): void {
    if (journal === null) feeds.forEach((feed) => feed.catchUp());
    else feeds.get(journal)?.catchUp();
  }

  function mark(journal: string): Mark | undefined {
    const reader = new JournalReader(join(journals, journal));
    try {
      return reader.skip();
    } finally {
      reader.close();
    }
  }

  async function put(journal: string, changes: Change[], progress?: Progress): Promise<Mark> {
    const foreign = changes.find(({ type }) => type.journal !== journal || !writer?.(type));
    if (foreign) throw new Error(`${foreign.type.name} records are written by ${foreign.type.writer} alone`);
    const own = written.get(journal) ?? { writer: new JournalWriter(join(journals, journal)), last: Promise.resolve() };
    written.set(journal, own);
    const commit = async (): Promise<Mark> => {
      try {
        await files.write(changes);
      } catch (error) {
        own.writer.break();
        throw error;
      }
      // A writer's first batch always counts: it may have saved records before it died, and told nobody.
      const next = own.mark
        ? nextMark(own.mark, changes.length > 0, progress)
        : nextMark(mark(journal), true, { seen: progress?.seen });
      own.writer.append(changes, next);
      own.mark = next;
      queueMicrotask(() => feeds.get(journal)?.tell(changes, next));
      return next;
    };
    const done = own.last.then(commit, commit);
    own.last = done;
    return done;
  }

  function follow(journal: string, types: RecordType[], listener: (batch: Batch) => void): () => void {
    const own = types.some((type) => writer?.(type));
    const feed = feeds.get(journal) ?? new Feed(journal, join(journals, journal), files, own);
    feeds.set(journal, feed);
    const stop = feed.watch(types, listener);
    return () => {
      stop();
      if (!feed.watched && feeds.get(journal) === feed && feeds.delete(journal)) feed.close();
    };
  }

  /** What this process writes and also watches is in memory as it is on disk. */
  function list<T>(type: RecordType<T>): Document<T>[] {
    const held = writer?.(type) ? feeds.get(type.journal)?.list(type) : undefined;
    return (held as Document<T>[] | undefined) ?? files.list(type);
  }

  function watchTypes(types: RecordType[], listener: (batch: Batch) => void): () => void {
    mkdirSync(journals, { recursive: true, mode: 0o700 });
    watching ??= { events: watch(journals, (_event, name) => wake(name)), timer: setInterval(() => wake(null), POLL) };
    const stops = [...new Set(types.map(({ journal }) => journal))].map((journal) =>
      follow(
        journal,
        types.filter((type) => type.journal === journal),
        listener,
      ),
    );
    return () => {
      stops.forEach((stop) => stop());
      if (feeds.size > 0) return;
      watching?.events.close();
      clearInterval(watching?.timer);
      watching = undefined;
    };
  }

  return {
    get: (type, key) => files.get(type, key),
    keys: (type) => files.keys(type),
    list,
    put,
    watch: watchTypes,
    mark,
    content: openContent(join(folder, 'content')),
  };
}
