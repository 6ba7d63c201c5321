import { compare } from '../../../resources/digest.ts';
import { stageTypes } from '../../../resources/records/index.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import type { Event, Subject, SubjectKind } from '../../protocol/api/status.ts';
import { chainsOf, instanceParts } from './parts.ts';
import type { Records } from './records.ts';
import { FLAGS } from './skim.ts';

export interface EventFilter {
  since: number;
  warnings: boolean;
}

export function eventsOf({ type, key, events = [] }: Document): Event[] {
  return events.map((event) => ({ ...event, record: `${type}/${key}` }));
}

export function passes({ at, warning }: Event, { since, warnings }: EventFilter): boolean {
  return at >= since && (warning === true || !warnings);
}

/** The documents whose events are a subject's. A node's include those of its instances. */
export function documentsOf(records: Records, subject: Subject): Document[] {
  const own =
    subject.kind === 'Node' ? records.instancesOn(subject.name).map((key) => instanceParts(records, key)) : [];
  return [...chainsOf(records, subject), ...own].flat().flatMap(({ document }) => document ?? []);
}

/** A derivation: the same as `type/key`, for `Kind/name`. */
export function recordsOf(records: Records, ref: string): string[] {
  const [kind, name = ''] = ref.split(/\/(.*)/s);
  return documentsOf(records, { kind: kind as SubjectKind, name }).map(({ type, key }) => `${type}/${key}`);
}

/** The last so many, oldest first. */
export function latestOf(documents: Document[], filter: EventFilter & { limit: number }): Event[] {
  const distinct = new Map(documents.map((document) => [`${document.type}/${document.key}`, document]));
  const events = [...distinct.values()].flatMap(eventsOf).filter((event) => passes(event, filter));
  return events.sort((a, b) => a.at - b.at).slice(-filter.limit);
}

/** The same of the whole mesh. It opens records from the newest back, until no other can have one of those. */
export function* latestEvents(
  records: Records,
  filter: EventFilter & { limit: number },
  among?: Set<string>,
): Generator<void, Event[]> {
  const candidates: { type: RecordType; key: string; newest: number }[] = [];
  for (const type of stageTypes) {
    for (const { key, flags, newest } of records.skims(type)) {
      const fits = newest > 0 && newest >= filter.since && (!filter.warnings || flags & FLAGS.warned);
      if (fits && (!among || among.has(`${type.name}/${key}`))) candidates.push({ type, key, newest });
    }
    yield;
  }
  const found: (Event & { rank: number })[] = [];
  const trim = (): void => {
    found.sort((a, b) => a.at - b.at || a.rank - b.rank || compare(a.record, b.record));
    found.splice(0, found.length - filter.limit);
  };
  let oldest = -Infinity;
  for (const { type, key, newest } of candidates.sort((a, b) => b.newest - a.newest)) {
    if (newest < oldest) break;
    const document = records.document(type, key);
    const rank = stageTypes.indexOf(type);
    for (const event of document ? eventsOf(document) : []) if (passes(event, filter)) found.push({ ...event, rank });
    if (found.length >= 2 * filter.limit) {
      trim();
      oldest = found[0]!.at;
    }
    yield;
  }
  trim();
  return found.map(({ rank: _rank, ...event }) => event);
}
