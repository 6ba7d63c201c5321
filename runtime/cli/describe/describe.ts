import { Failure } from '../../../resources/failure.ts';
import { didYouMean } from '../../../resources/parse/suggest.ts';
import { routes } from '../../../resources/records/route.ts';
import type { Where } from '../command.ts';
import { describeHere } from './here.ts';
import { openMesh } from '../../plane/status/open.ts';
import { frame, type Page } from './pages/common.ts';
import { assignmentPage, instancePage } from '../../plane/status/views/instance.ts';
import { meshPage } from '../../plane/status/views/mesh.ts';
import { modulePage } from '../../plane/status/views/module.ts';
import { nodePage } from '../../plane/status/views/node.ts';
import { type Description, overview } from './pages/overview.ts';
import { recordPage } from './pages/record.ts';
import { routePage } from '../../plane/status/views/route.ts';
import { seatPage } from '../../plane/status/views/seat.ts';
import { lookAtPlane, type Plane } from '../../plane/status/plane.ts';
import { recordTypes } from './record-types.ts';
import { Records } from '../../plane/status/records.ts';
import { problemOf } from '../../plane/status/cause.ts';
import { isFailedJob } from '../../plane/status/jobs.ts';
import { type Status, statusOf } from '../../plane/status/status.ts';
import { requireStatus, statusesOf } from '../../plane/status/subjects.ts';
import { parseSubjects, plural, type Subject, type SubjectKind, subjectKindOf } from '../../plane/status/subject.ts';
import { type Line, print } from './text/lines.ts';
import { isOnlyNode } from '../local/whereabouts.ts';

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

export interface DescribeOptions extends Where {
  check?: boolean;
  /** Of a partial host. */
  root?: string;
}

export async function describe(words: string[], options: DescribeOptions): Promise<void> {
  const { root } = options;
  if (root !== undefined && words.length > 0)
    throw new Failure('A host describes only itself.', `Run \`mesh describe --root ${root}\` with no name.`);
  const isLocal = root !== undefined || (words.length === 0 && isOnlyNode(options));
  const { lines, well } = await (isLocal ? describeHere(root) : describeMesh(words, options));
  print(lines);
  if (options.check && !well) process.exitCode = 1;
}

async function describeMesh(words: string[], where: Where): Promise<Description> {
  const opened = openMesh(where);
  const plane = await lookAtPlane(opened);
  return examination(new Records(opened.state), plane, words);
}

export function description(records: Records, plane: Plane, words: string[]): Line[] {
  return examination(records, plane, words).lines;
}

/** Of the mesh, of `KIND [NAME…]`, or of `[record] TYPE [KEY…]`. */
export function examination(records: Records, plane: Plane, words: string[]): Description {
  if (words.length === 0) return overview(records, plane);
  const apart = (each: Line[][]): Line[] => each.flatMap((lines, index) => (index > 0 ? [[], [], ...lines] : lines));
  const raw = /^records?$/i.test(words[0] ?? '');
  const [first = '', ...rest] = words.slice(raw ? 1 : 0);
  const [word = '', ...given] = first.includes('/') ? first.split(/\/(.*)/, 2) : [first, ...rest];
  const type = recordTypes.find(({ name }) => [name, `${name}s`].includes(word.toLowerCase()));
  if (type && (raw || !subjectKindOf(word))) {
    const keys = given.length > 0 ? given : records.keys(type);
    const each = keys.map((key) => recordPage(records, type, key));
    const well = keys.every((key) => !problemOf({ type, key, document: records.document(type, key) }));
    return { lines: keys.length > 0 ? apart(each) : [[`There is no ${type.name} record.`]], well };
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
  const each = statuses.map((status) => frame(status, plane, pages[status.kind](records, status, plane)));
  const isWell = ({ troubles, warnings }: Status): boolean => troubles.length === 0 && !warnings.some(isFailedJob);
  return {
    lines: each.length > 0 ? apart(each) : [[`There are no ${asked.map(({ kind }) => plural(kind)).join(' or ')}.`]],
    well: plane.faults.length === 0 && statuses.every(isWell),
  };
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
