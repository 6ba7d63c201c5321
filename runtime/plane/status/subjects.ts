import { compare } from '../../../resources/digest.ts';
import type { Failure } from '../../../resources/failure.ts';
import { formatProblem } from '../../../resources/parse/problem.ts';
import { closest } from '../../../resources/parse/suggest.ts';
import { instances } from '../../../resources/records/instance.ts';
import { nodes, settings } from '../../../resources/records/node.ts';
import { resources } from '../../../resources/records/resource.ts';
import { routes } from '../../../resources/records/route.ts';
import { meshSeats, seats } from '../../../resources/records/seat.ts';
import type { Records } from './records.ts';
import { type Status, statusOf } from './status.ts';
import { type Kind, kinds } from '../../../resources/kinds/index.ts';
import { failure } from '../../protocol/api/errors.ts';
import type { Subject, SubjectKind } from '../../protocol/api/status.ts';
import { plural } from '../../protocol/api/wording.ts';
import type { Asked } from './subject.ts';

/** Every name of a kind that may exist, found without opening its record. */
export function namesOf(records: Records, kind: SubjectKind): string[] {
  return kind === 'Instance' ? records.keys(instances) : records.shared(resourceNames, kind);
}

export function subjectsOf(records: Records, asked: Asked[]): Subject[] {
  return asked.flatMap(({ kind, name }) =>
    (name === undefined ? namesOf(records, kind) : [name]).map((each) => ({ kind, name: each })),
  );
}

function resourceNames(records: Records, word: string): string[] {
  const kind = word as Kind;
  const invalid =
    records.store?.problems.flatMap((problem) => (problem.kind === kind && problem.name ? [problem.name] : [])) ?? [];
  return [...new Set([...records.keys(resources[kind]), ...invalid, ...unwritten(records, kind)])].sort(compare);
}

export function requireStatus(records: Records, subject: Subject): Status {
  const status = statusOf(records, subject);
  if (status.exists) return status;
  throw notFound(records, subject);
}

export function notFound(records: Records, { kind, name }: Subject): Failure {
  const meant = closest(
    name,
    namesOf(records, kind).filter((other) => other !== name),
  );
  const unread = records.store?.problems.find((problem) => !problem.name);
  const fix = unread
    ? `It may be in a file that cannot be read:\n${formatProblem(unread)}`
    : `${meant ? `Did you mean "${meant}"? ` : ''}\`mesh get ${plural(kind)}\` lists them.`;
  return failure('NOT_FOUND', `There is no ${kind} "${name}".`, fix, 1);
}

/** What has records and no file: it never needed one, or has outlasted its tombstone. */
function unwritten(records: Records, kind: Kind): string[] {
  const heads = (keys: string[]): string[] => keys.map((key) => key.split('.')[0] ?? key);
  switch (kind) {
    case 'Mesh':
      return [records.value(settings, 'mesh')?.name ?? []].flat();
    case 'Node':
      return records.keys(nodes);
    case 'Assignment':
      return heads(records.keys(instances));
    case 'Seat':
      return [...Object.keys(meshSeats), ...heads(records.keys(seats))];
    case 'Route':
      return records.keys(routes).filter((key) => key.split('.').length > 2);
    default:
      return (kinds[kind].status?.records ?? []).flatMap((type) => records.keys(type));
  }
}
