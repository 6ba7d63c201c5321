// What a request's words and selector stand for.
import { stageTypes } from '../../../resources/records/index.ts';
import type { Event, Plane } from '../../protocol/api/status.ts';
import { inSlices, mapInSlices } from '../status/cache/tracker.ts';
import { prepare } from '../status/cache/upkeep.ts';
import { type EventFilter, latestEvents, latestOf, documentsOf, recordsOf } from '../status/events.ts';
import { parseSelector } from '../status/label-selector.ts';
import type { Records } from '../status/records.ts';
import { type Asked, parseSubjects } from '../status/subject.ts';
import { namesOf, notFound, requireStatus, subjectsOf } from '../status/subjects.ts';
import { type Summary, summaryOf } from '../status/summary.ts';
import type { Context } from './context.ts';
import { observe } from './observe.ts';

interface Found {
  summary: Summary;
  records: Records;
}

export function selectorOf(text: string | undefined): (summary: Summary) => boolean {
  const selects = text === undefined ? () => true : parseSelector(text);
  return ({ exists, labels }) => exists && selects(labels);
}

/** What is named is read afresh and must exist. All of a kind come from the cache. */
export async function select(
  { subject, selector }: { subject: string[]; selector?: string },
  context: Context,
): Promise<{ plane: Plane; asked: Asked[]; found: Found[] }> {
  const selects = selectorOf(selector);
  const plane = await observe(context);
  const cache = context.tracker().records;
  const asked = parseSubjects(subject, cache);
  const found: Found[][] = [];
  for (const { kind, name } of asked) {
    const records = name === undefined ? cache : cache.look();
    const read = (each: string): Found => ({ summary: summaryOf(records, { kind, name: each }), records });
    if (name !== undefined && !read(name).summary.exists) throw notFound(records, { kind, name });
    found.push(await mapInSlices(name === undefined ? namesOf(cache, kind) : [name], read, context.signal));
  }
  return { plane, asked, found: found.flat().filter(({ summary }) => selects(summary)) };
}

export function requireNamed({ tracker }: Context, asked: Asked[]): void {
  for (const { kind, name } of asked) if (name !== undefined) requireStatus(tracker().records.look(), { kind, name });
}

/** As `type/key`, the records whose events belong to what is asked for. */
export async function recordsAskedFor({ tracker, signal }: Context, asked: Asked[]): Promise<Set<string>> {
  const { records } = tracker();
  const refs = subjectsOf(records, asked).map(({ kind, name }) => `${kind}/${name}`);
  return new Set((await mapInSlices(refs, (ref) => records.derive(recordsOf, ref), signal)).flat());
}

/** Of all records, if nothing is asked for. */
export async function pastEvents(
  context: Context,
  asked: Asked[],
  filter: EventFilter & { limit: number },
): Promise<Event[]> {
  const tracker = context.tracker();
  if (asked.length > 0 && asked.every(({ name }) => name !== undefined)) {
    const records = tracker.records.look();
    return latestOf(
      subjectsOf(records, asked).flatMap((subject) => documentsOf(records, subject)),
      filter,
    );
  }
  const among = asked.length > 0 ? await recordsAskedFor(context, asked) : undefined;
  await prepare(tracker, context.signal, skimAll);
  return inSlices(latestEvents(tracker.records, filter, among), context.signal);
}

export function* skimAll(records: Records): Generator<unknown> {
  for (const type of stageTypes) yield* records.skims(type);
}
