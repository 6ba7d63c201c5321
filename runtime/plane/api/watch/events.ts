import { setTimeout as pause } from 'node:timers/promises';
import { stageTypes } from '../../../../resources/records/index.ts';
import type { RecordType } from '../../../../resources/sdk/record.ts';
import type { Event } from '../../../protocol/api/status.ts';
import { mapInSlices } from '../../status/cache/tracker.ts';
import { type EventFilter, eventsOf, passes } from '../../status/events.ts';
import type { Asked } from '../../status/subject.ts';
import type { Context } from '../context.ts';
import { pastEvents, recordsAskedFor } from '../selection.ts';
import type { Item } from './watch.ts';

/** An event is stamped before it is committed, so one may come to light that is older than the last one sent. */
const LATEST_COMMIT = 60_000;

/** The past, and then the new events of each record that changes. */
export async function* watchEvents(
  asked: Asked[],
  filter: EventFilter & { limit: number },
  context: Context,
): AsyncGenerator<Item> {
  const { signal } = context;
  const tracker = context.tracker();
  const { records } = tracker;
  const changed = new Map<string, { type: RecordType; key: string }>();
  const lost = new Set<RecordType>();
  const stop = tracker.onChange((type, key) => {
    if (!stageTypes.includes(type)) return;
    if (key === undefined) lost.add(type);
    else changed.set(`${type.name}/${key}`, { type, key });
  });
  try {
    let since = Math.max(filter.since, Date.now() - LATEST_COMMIT);
    const past = await pastEvents(context, asked, filter);
    // What the limit has cut off is no news either.
    if (past.length >= filter.limit) since = Math.max(since, past[0]!.at + 1);
    const known = new Map<string, string[]>();
    for (const event of past) known.set(event.record, [...(known.get(event.record) ?? []), idOf(event)]);
    yield { type: 'events', items: past };
    const news = ([record, { type, key }]: [string, { type: RecordType; key: string }]): Event[] => {
      const [document, before] = [records.document(type, key), known.get(record)];
      const events = (document ? eventsOf(document) : []).filter((event) => passes(event, { ...filter, since }));
      if (events.length > 0) known.set(record, events.map(idOf));
      else known.delete(record);
      return events.filter((event) => !before?.includes(idOf(event)));
    };
    for (;;) {
      while (changed.size + lost.size === 0) await tracker.next(tracker.version, 60_000, signal);
      for (const type of lost) for (const key of records.keys(type)) changed.set(`${type.name}/${key}`, { type, key });
      const batch = [...changed];
      [changed, lost].forEach((each) => each.clear());
      const among = asked.length > 0 ? await recordsAskedFor(context, asked) : undefined;
      const items = (
        await mapInSlices(
          batch.filter(([record]) => among?.has(record) ?? true),
          news,
          signal,
        )
      ).flat();
      if (items.length > 0) yield { type: 'events', items: items.sort((a, b) => a.at - b.at) };
      await pause(20, undefined, { signal });
    }
  } finally {
    stop();
  }
}

function idOf({ at, reason, message }: Event): string {
  return `${at} ${reason} ${message}`;
}
