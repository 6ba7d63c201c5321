import { type FSWatcher, watch } from 'node:fs';
import { join } from 'node:path';
import type { RecordType } from '../../../resources/sdk/record.ts';
import { JournalReader } from './journal.ts';
import { watchOverwrites } from './overwrites.ts';
import { RecordFiles } from './records.ts';
import type { Mark } from './state.ts';

/** Which records have changed, without the records. */
export interface Notice {
  journal: string;
  mark?: Mark;
  changes: { type: RecordType; key: string; deleted: boolean }[];
  /** Any record of these types may have changed unseen. */
  lost?: RecordType[];
}

export interface Following {
  /** Tells all that has been committed, before it returns. */
  catchUp(): void;
  stop(): void;
}

/** Tells each journal's mark at once, and then of each commit. It holds no record, and keeps no process alive. */
export type Follow = (types: RecordType[], listener: (notice: Notice) => void) => Following;

/** File events are hints, so the journals are also looked at this often; and more often while there are none. */
const POLL = { watched: 5000, unwatched: 200 };
/** Milliseconds for which file events are gathered, so that a busy writer is not followed commit by commit. */
const GATHER = 10;

export function followFiles(folder: string): Follow {
  return (types, listener) => {
    const journals = [...new Set(types.map(({ journal }) => journal))];
    const tails = new Map(journals.map((journal) => [journal, tail(folder, journal, types, listener)]));
    const catchUp = (): void => tails.forEach((each) => each.catchUp());
    let events: FSWatcher | undefined;
    let timer: NodeJS.Timeout;
    const wake = (journal: string | null): void => {
      try {
        if (journal === null) catchUp();
        else tails.get(journal)?.catchUp();
      } catch {
        // It is tried again, and a caller of `catchUp` is told why it fails.
      }
    };
    const hinted = new Set<string | null>();
    const hint = (journal: string | null): void => {
      if (hinted.size === 0)
        setTimeout(() => hinted.forEach((each) => hinted.delete(each) && wake(each)), GATHER).unref();
      hinted.add(journal);
    };
    const overwrites = watchOverwrites(folder, (name) => {
      const type = types.find((each) => each.name === name);
      if (!type) return;
      tails.get(type.journal)?.doubt(type);
      hint(type.journal);
    });
    const poll = (): void => {
      try {
        events ??= watch(join(folder, 'journal'), { persistent: false }, (_event, name) => hint(name)).on(
          'error',
          () => {
            events = undefined;
          },
        );
      } catch {
        // There is no journal yet, or the system has no watch to spare.
      }
      overwrites.extend();
      wake(null);
      timer = setTimeout(poll, events ? POLL.watched : POLL.unwatched).unref();
    };
    poll();
    return {
      catchUp,
      stop() {
        clearTimeout(timer);
        events?.close();
        overwrites.stop();
        tails.forEach((each) => each.stop());
        tails.clear();
      },
    };
  };
}

interface Tail extends Following {
  /** The next catching up tells that any record of this type may have changed. */
  doubt(type: RecordType): void;
}

function tail(folder: string, journal: string, all: RecordType[], listener: (notice: Notice) => void): Tail {
  const files = new RecordFiles(folder);
  const types = new Map(all.flatMap((type) => (type.journal === journal ? [[type.name, type]] : [])));
  const reader = new JournalReader(join(folder, 'journal', journal), true);
  const stamps = new Map<RecordType, string | undefined>();
  let mark: Mark | undefined;
  /** Every writer starts with a new journal, and mostly no file has changed. */
  const resume = (): Notice => {
    mark = reader.skip();
    const lost = [...types.values()].filter((type) => {
      const [before, now] = [stamps.get(type), files.stamp(type)];
      stamps.set(type, now);
      return now === undefined || now !== before;
    });
    return { journal, mark, changes: [], lost };
  };
  const doubted = new Set<RecordType>();
  let inStep = false;
  return {
    catchUp() {
      const wasInStep = inStep;
      inStep = false;
      const found = wasInStep ? reader.read(types) : 'lost';
      if (found === 'lost') listener(resume());
      else if (found.mark) {
        const changes = found.changes.map(({ type, key, document }) => ({ type, key, deleted: !document }));
        listener({ journal, mark: (mark = found.mark), changes });
      }
      if (doubted.size > 0) listener({ journal, mark, changes: [], lost: [...doubted] });
      doubted.clear();
      inStep = true;
    },
    doubt: (type) => void doubted.add(type),
    stop: () => reader.close(),
  };
}
