import { type FSWatcher, mkdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { type Backing, type Follower, type Subscription, superseded, type Writer } from './backing.ts';
import { openContent } from './content.ts';
import { Fence } from './fence.ts';
import { JournalReader, JournalWriter } from './journal.ts';
import { RecordFiles } from './records.ts';
import { type Change, type Mark, nextMark, type Progress } from './state.ts';
import { Tail } from './tail.ts';

/** File events are hints, so the journals are also looked at this often. */
const POLL = 5000;

/** The backing in a folder: a lowdb document for each record, and journals that tell other processes of changes. */
export function fileBacking(folder: string): Backing {
  const files = new RecordFiles(folder);
  const journals = join(folder, 'journal');
  const tails = new Set<Tail>();
  const tailsOf = (journal: string | null): Tail[] => [...tails].filter((it) => !journal || it.journal === journal);
  let watching: { events: FSWatcher; timer: NodeJS.Timeout } | undefined;

  function mark(journal: string): Mark | undefined {
    const reader = new JournalReader(join(journals, journal));
    try {
      return reader.skip();
    } finally {
      reader.close();
    }
  }

  function follow(journal: string, follower: Follower): Subscription {
    const wake = (name: string | null): void => tailsOf(name).forEach((tail) => tail.catchUp());
    mkdirSync(journals, { recursive: true, mode: 0o700 });
    watching ??= { events: watch(journals, (_event, name) => wake(name)), timer: setInterval(() => wake(null), POLL) };
    const tail = new Tail(journal, join(journals, journal), files, follower);
    tails.add(tail);
    return {
      load: (types) => tail.load(types),
      stop() {
        tail.close();
        if (!tails.delete(tail) || tails.size > 0) return;
        watching?.events.close();
        clearInterval(watching?.timer);
        watching = undefined;
      },
    };
  }

  function takeOver(journal: string): Writer {
    const fence = new Fence(journals, journal);
    const log = new JournalWriter(join(journals, journal), fence.staging);
    let own: Mark | undefined;
    let last: Promise<unknown> = Promise.resolve();

    async function commit(changes: Change[], progress?: Progress): Promise<Mark> {
      try {
        fence.hold();
        await files.write(changes, fence.staging);
        // The journal is already open, so the fence would not stop a line being added to it.
        fence.hold();
        const next = own
          ? nextMark(own, changes.length > 0, progress)
          : nextMark(mark(journal), true, { seen: progress?.seen });
        tailsOf(journal).forEach((tail) => tail.bypass(fence));
        log.append(changes, next);
        own = next;
        queueMicrotask(() => tailsOf(journal).forEach((tail) => tail.follower.committed(changes, next)));
        return next;
      } catch (error) {
        log.break();
        throw fence.isSuperseded ? superseded(journal) : error;
      }
    }

    return {
      token: Promise.resolve(fence.token),
      commit(changes, progress) {
        const run = (): Promise<Mark> => commit(changes, progress);
        return (last = last.then(run, run)) as Promise<Mark>;
      },
    };
  }

  return {
    follow,
    takeOver,
    content: openContent(join(folder, 'content')),
    direct: {
      get: (type, key) => files.get(type, key),
      keys: (type) => files.keys(type),
      list: (type) => files.list(type),
      mark,
    },
  };
}
