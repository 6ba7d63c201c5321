import { setTimeout as pause } from 'node:timers/promises';
import type { Document, RecordEvent } from '../../../resources/sdk/record.ts';
import type { Where } from '../command.ts';
import { warnOf } from './get.ts';
import { News } from '../../plane/status/news.ts';
import { openMesh } from '../../plane/status/open.ts';
import { reasonOf } from './pages/common.ts';
import { lookAtPlane } from '../../plane/status/plane.ts';
import { stageTypes } from './record-types.ts';
import { Records } from '../../plane/status/records.ts';
import { chainsOf, instanceParts } from '../../plane/status/parts.ts';
import { namesOf, requireStatus } from '../../plane/status/subjects.ts';
import { parseSubjects } from '../../plane/status/subject.ts';
import { jsonOf } from './text/data.ts';
import { print, toned } from './text/lines.ts';
import { timestamp } from '../../platform/words.ts';

export interface EventOptions extends Where {
  watch?: boolean;
  warnings?: boolean;
  /** Milliseconds. */
  since?: number;
  limit: number;
  output?: 'json';
}

type Happening = RecordEvent & { record: string };

export async function events(words: string[], options: EventOptions): Promise<void> {
  const opened = openMesh(options);
  const { state } = opened;
  const asked = words.length > 0 ? parseSubjects(words, new Records(state)) : undefined;
  warnOf(await lookAtPlane(opened));
  for (const { kind, name } of asked ?? []) if (name !== undefined) requireStatus(new Records(state), { kind, name });
  const from = options.since === undefined ? 0 : Date.now() - options.since;
  const unseen = newsFilter();
  const pick = (documents: Document[]): Happening[] =>
    documents
      .flatMap(unseen)
      .filter(({ at, warning }) => at >= from && (warning || !options.warnings))
      .sort((a, b) => a.at - b.at);
  const current = (): Document[] =>
    asked ? documentsOf(new Records(state), asked) : stageTypes.flatMap((type) => state.list(type));

  const news = options.watch && asked ? new News(state) : undefined;
  const first = pick(current()).slice(-options.limit);
  if (!options.watch && options.output === 'json')
    return void process.stdout.write(jsonOf({ items: first.map(itemOf) }));
  const show = (list: Happening[]): void => {
    if (options.output === 'json') return list.forEach((event) => process.stdout.write(jsonOf(itemOf(event), true)));
    print(
      list.map((event) => [
        toned('dim', timestamp(event.at)),
        `  ${event.record.padEnd(28)}  `,
        reasonOf(event),
        `: ${event.message}`,
      ]),
    );
  };
  show(first);
  if (!options.watch) return print(first.length > 0 ? [] : [['There are no such events.']], process.stderr);
  if (!news)
    return void state.watch(stageTypes, ({ changes }) => show(pick(changes.flatMap(({ document }) => document ?? []))));
  for (;;) {
    await news.next(60_000);
    show(pick(current()));
    await pause(20);
  }
}

/** A node's events include those of its instances. */
function documentsOf(records: Records, asked: ReturnType<typeof parseSubjects>): Document[] {
  const subjects = asked.flatMap(({ kind, name }) =>
    (name === undefined ? namesOf(records, kind) : [name]).map((each) => ({ kind, name: each })),
  );
  const chains = subjects.flatMap((subject) => [
    ...chainsOf(records, subject),
    ...(subject.kind === 'Node' ? records.instancesOn(subject.name).map((key) => instanceParts(records, key)) : []),
  ]);
  return chains.flat().flatMap(({ document }) => document ?? []);
}

/** Gives the events of a record that it did not have when it was last passed in. */
function newsFilter(): (document: Document) => Happening[] {
  const known = new Map<string, string[]>();
  const idOf = ({ at, reason, message }: RecordEvent): string => `${at} ${reason} ${message}`;
  return ({ type, key, events: kept = [] }) => {
    const record = `${type}/${key}`;
    const before = known.get(record);
    known.set(record, kept.map(idOf));
    return kept.filter((event) => !before?.includes(idOf(event))).map((event) => ({ ...event, record }));
  };
}

function itemOf({ at, record, reason, message, warning }: Happening): object {
  return { time: new Date(at).toISOString(), type: warning ? 'Warning' : 'Normal', record, reason, message };
}
