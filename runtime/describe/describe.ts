import { Failure } from '../../resources/failure.ts';
import { didYouMean } from '../../resources/parse/suggest.ts';
import { routes } from '../../resources/records/route.ts';
import type { Where } from '../cli/command.ts';
import { openMesh } from './open.ts';
import { frame, type Page } from './pages/common.ts';
import { assignmentPage, instancePage } from './pages/instance.ts';
import { meshPage } from './pages/mesh.ts';
import { modulePage } from './pages/module.ts';
import { nodePage } from './pages/node.ts';
import { overview } from './pages/overview.ts';
import { recordPage } from './pages/record.ts';
import { routePage } from './pages/route.ts';
import { seatPage } from './pages/seat.ts';
import { lookAtPlane, type Plane } from './plane.ts';
import { recordTypes } from './record-types.ts';
import { Records } from './records.ts';
import { type Status, statusOf } from './status/status.ts';
import { requireStatus, statusesOf } from './status/subjects.ts';
import { parseSubjects, plural, type Subject, type SubjectKind, subjectKindOf } from './subject.ts';
import { type Line, print } from './text/lines.ts';

const pages: Record<SubjectKind, (records: Records, status: Status, plane: Plane) => Page> = {
  Mesh: meshPage,
  Node: nodePage,
  Module: modulePage,
  Assignment: assignmentPage,
  Instance: instancePage,
  Seat: seatPage,
  Route: routePage,
  Secret: (_records, { name }) => ({ facts: { Value: 'never shown here' }, next: [`mesh secret get ${name}`] }),
};

export async function describe(words: string[], where: Where): Promise<void> {
  const opened = openMesh(where);
  const plane = await lookAtPlane(opened);
  print(description(new Records(opened.state), plane, words));
}

/** Of the mesh, of `KIND [NAME…]`, or of `[record] TYPE [KEY…]`. */
export function description(records: Records, plane: Plane, words: string[]): Line[] {
  if (words.length === 0) return overview(records, plane);
  const apart = (each: Line[][]): Line[] => each.flatMap((lines, index) => (index > 0 ? [[], [], ...lines] : lines));
  const raw = /^records?$/i.test(words[0] ?? '');
  const [first = '', ...rest] = words.slice(raw ? 1 : 0);
  const [word = '', ...given] = first.includes('/') ? first.split(/\/(.*)/, 2) : [first, ...rest];
  const type = recordTypes.find(({ name }) => [name, `${name}s`].includes(word.toLowerCase()));
  if (type && (raw || !subjectKindOf(word))) {
    const keys = given.length > 0 ? given : records.keys(type);
    return keys.length > 0
      ? apart(keys.map((key) => recordPage(records, type, key)))
      : [[`There is no ${type.name} record.`]];
  }
  if (raw) {
    const fix = didYouMean(
      word,
      recordTypes.map(({ name }) => name),
    );
    throw new Failure(word ? `There is no type of record "${word}".` : 'Name a type of record.', fix);
  }
  const asked = parseSubjects([first, ...rest], records);
  const statuses = asked.flatMap(({ kind, name }) =>
    name === undefined ? statusesOf(records, kind) : lookUp(records, { kind, name }),
  );
  if (statuses.length === 0) return [[`There are no ${asked.map(({ kind }) => plural(kind)).join(' or ')}.`]];
  return apart(statuses.map((status) => frame(status, plane, pages[status.kind](records, status, plane))));
}

/** A route is also found by one of its names, or by their first label. */
function lookUp(records: Records, subject: Subject): Status[] {
  const status = statusOf(records, subject);
  if (status.exists) return [status];
  const isCalled = ({ name }: { name: string }): boolean =>
    name === subject.name || name.startsWith(`${subject.name}.`);
  const named = subject.kind === 'Route' ? records.list(routes).filter(({ value }) => value?.names.some(isCalled)) : [];
  const names = new Set(named.map(({ key, value }) => (value?.from.kind === 'Route' ? value.from.name : key)));
  return (names.size > 0 ? [...names] : [subject.name]).map((name) =>
    requireStatus(records, { kind: subject.kind, name }),
  );
}
