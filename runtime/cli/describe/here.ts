// `mesh describe` on a node. It asks the host alone, so it needs no control plane.
import { codeOf } from '../../../resources/failure.ts';
import {
  type Account,
  accountOf,
  callHost,
  type Membership,
  notJoined,
  pathsOf,
  readMembership,
  readReceived,
  requirePrivilege,
  type ShapeAccount,
} from '../../host/main.ts';
import { silentLog } from '../../platform/log/entry.ts';
import type { Description } from './pages/overview.ts';
import { atMost, fields, indented, type Line, section, type Span, table, toned } from './text/lines.ts';
import { ago, count, timestamp } from '../../platform/words.ts';

const ANSWER_WITHIN = 5000;
const PASSING = ['ready', 'waiting', 'applying'];

interface Problem {
  message: string;
  fix?: string;
  logs?: string[];
}

export async function describeHere(root: string | undefined): Promise<Description> {
  const paths = pathsOf(root);
  requirePrivilege(paths, "Asking this machine's host");
  const membership = readMembership(paths);
  if (!membership) throw notJoined(paths);
  try {
    const signal = AbortSignal.timeout(ANSWER_WITHIN);
    return nodeDescription(membership, await callHost<Account>('account', {}, { signal }, root));
  } catch (error) {
    const shapes = readReceived(paths, silentLog)?.declaration.shapes ?? [];
    const code = codeOf(error);
    const state =
      code === 'NOT_RUNNING' ? 'is not running' : code === 'CANCELLED' ? 'hangs' : 'cannot say what it runs';
    const message = `the host ${state}. Below is what it was last told to run`;
    const fix = root === undefined ? 'Restart the service mesh-host.' : `Start it with \`mesh host --root ${root}\`.`;
    return nodeDescription(membership, { shapes: shapes.map((shape) => accountOf(shape)) }, { message, fix });
  }
}

export function nodeDescription(
  { node, link: address }: Pick<Membership, 'node' | 'link'>,
  account: Account,
  silence?: Problem,
): Description {
  const { link, runtime, vitals, shapes } = account;
  const problems = silence ? [silence] : problemsOf(address, account);
  const ready = shapes.filter(({ report }) => report?.state === 'ready').length;
  const well = problems.length === 0 && ready === shapes.length;
  const verdict = well
    ? toned('good', 'all is ready')
    : problems.length > 0
      ? toned('bad', count(problems.length, 'problem'))
      : toned('warn', 'changing');
  const statusOf = ({ type, report }: ShapeAccount): Span => {
    if (silence || report?.state === 'unknown' || (type === 'container' && vitals?.runtime))
      return toned('bad', 'Unknown');
    if (report?.state === 'ready') return toned('good', 'Ready');
    return toned(
      PASSING.includes(report?.state ?? 'waiting') ? 'warn' : 'bad',
      report?.reason ?? report?.state ?? 'Pending',
    );
  };
  const listed = (pick: (shape: ShapeAccount) => unknown, header: string[], row: (shape: ShapeAccount) => Span[]) => {
    const rows = shapes.filter(pick).map(row);
    return rows.length > 0 ? table(rows, header) : [];
  };
  const lines: Line[] = [
    [toned('strong', `Node ${node}`), ': ', verdict, ' (as this machine sees itself)'],
    ...section('Trouble', atMost(problems.flatMap(problemLines), 60)),
    ...section(
      'Facts',
      fields({
        'Control plane': `${address}${link ? (link.linked ? ', connected' : ', not connected') : ''}`,
        Runtime: runtime,
        Shapes: !silence && `${ready} of ${shapes.length} read back`,
      }),
    ),
    ...section(
      'Containers',
      listed(
        ({ type }) => type === 'container',
        ['APP', 'STATUS', 'IMAGE', 'CONTAINER'],
        (it) => [it.role ?? '', statusOf(it), it.image ?? '', nameOf(it)],
      ),
    ),
    ...section(
      'Services',
      listed(
        ({ type }) => type === 'service',
        ['NAME', 'STATUS'],
        (it) => [nameOf(it), statusOf(it)],
      ),
    ),
    ...section(
      'Jobs',
      listed(
        ({ schedule }) => schedule,
        ['NAME', 'SCHEDULE', 'LAST RUN'],
        (it) => [nameOf(it), it.schedule ?? '', ago(it.report?.facts?.lastRun?.finishedAt) || '-'],
      ),
    ),
    [],
    ['For the whole mesh, and to change anything, run `mesh` beside the control plane.'],
  ];
  return { lines, well };
}

function problemsOf(address: string, { link, runtime = 'the runtime', vitals, shapes }: Account): Problem[] {
  const problems: Problem[] = (vitals?.fullDisks ?? []).map((path) => ({
    message: `the disk of ${path} is full`,
    fix: 'Free some space on it.',
  }));
  if (vitals?.runtime) {
    const { since, cause } = vitals.runtime;
    problems.push({ message: `${runtime} has not answered since ${timestamp(since)}: ${cause}`, fix: 'Restart it.' });
  }
  for (const { id, type, schedule, report } of shapes) {
    if (!report || (type === 'container' && vitals?.runtime)) continue;
    const { state, message = state, fix, facts: { logs, lastRun } = {} } = report;
    if (!PASSING.includes(state)) problems.push({ message: `${id}: ${message}`, fix, logs });
    else if (schedule && lastRun?.exitCode)
      problems.push({ message: `${id}: its last run ended with exit code ${lastRun.exitCode}`, logs });
  }
  if (link && !link.linked) {
    problems.push({
      message: `the control plane at ${address} does not answer: ${link.cause ?? 'the host is dialling it'}`,
      fix: 'See that it runs, and that this machine reaches it. Meanwhile what is here runs and is repaired.',
    });
  }
  return problems;
}

function problemLines({ message, fix, logs = [] }: Problem): Line[] {
  const said = logs.slice(-4).map((line): Line => [toned('dim', '│ '), line]);
  return [[toned('bad', '✗'), ' ', message], ...indented([...said, ...(fix ? [[toned('strong', 'Fix: '), fix]] : [])])];
}

function nameOf({ id }: ShapeAccount): string {
  return id.slice(id.indexOf(':') + 1);
}
