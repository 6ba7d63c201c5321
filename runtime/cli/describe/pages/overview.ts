import { routes } from '../../../../resources/records/route.ts';
import { settings } from '../../../../resources/records/node.ts';
import { rowOf } from '../../../plane/status/columns.ts';
import type { Plane } from '../../../plane/status/plane.ts';
import type { Records } from '../../../plane/status/records.ts';
import { troubleFrom } from '../../../plane/status/cause.ts';
import { isFailedJob } from '../../../plane/status/jobs.ts';
import { type Finding, findingsOf } from '../../../plane/status/findings.ts';
import { isReadyNow, type Standing, standingOf, type Status } from '../../../plane/status/status.ts';
import { survey } from '../../../plane/status/survey.ts';
import { plural, refOf, type SubjectKind } from '../../../plane/status/subject.ts';
import { atMost, type Line, section, table, toned } from '../text/lines.ts';
import { findingLines } from '../text/trouble.ts';
import { count, some } from '../../../platform/words.ts';
import { leftBehindLines } from '../../../plane/status/views/copies.ts';

/** The lines of a screen. Tables give way to trouble, down to a line each. */
const SCREEN = 44;
const MOST_FINDINGS = 8;

/** Lines to print, and whether all that they tell of is as it should be. */
export interface Description {
  lines: Line[];
  well: boolean;
}

/** The whole mesh, trouble first. */
export function overview(records: Records, plane: Plane): Description {
  const { statuses, loose } = survey(records);
  const gather = (pick: 'troubles' | 'warnings') =>
    statuses.flatMap((status) => status[pick].map((trouble) => ({ ref: refOf(status), trouble })));
  // No node is connected to a control plane that is down, and that is no fault of the node's.
  const isOwn = ({ trouble }: Finding): boolean => plane.running || trouble.cause.reason !== 'Disconnected';
  const findings = [
    ...findingsOf(
      plane.faults.map((fault) => ({ trouble: troubleFrom('control plane', fault, fault.fix ? 'fault' : 'progress') })),
    ),
    ...findingsOf([...loose.map((trouble) => ({ trouble })), ...gather('troubles')]).filter(isOwn),
  ];
  const faults = findings.filter(({ trouble }) => trouble.gravity !== 'progress');
  const underWay = findings.filter(({ trouble }) => trouble.gravity === 'progress');
  const said = new Set(findings.map(({ trouble }) => trouble.cause.message));
  const others = findingsOf(gather('warnings')).filter(({ trouble }) => !said.has(trouble.cause.message));
  const jobs = others.filter(({ trouble }) => isFailedJob(trouble));
  const warnings = others.filter((finding) => !jobs.includes(finding));

  const ofKind = (kind: SubjectKind): Status[] => statuses.filter((status) => status.kind === kind);
  const top = [
    [
      ...headline(records, plane, { faults: faults.length, underWay: underWay.length, jobs: jobs.length }, ofKind),
      warnings.length > 0 ? toned('warn', `, ${count(warnings.length, 'warning')}`) : '',
    ],
    ...section('Trouble', told(faults, MOST_FINDINGS, false)),
    ...section('Failing jobs', told(jobs, 3, true)),
    ...section('Under way', atMost(underWay.map(briefly), 5)),
    ...section('Warnings', told(warnings, 3, true)),
    ...section('Data left behind', atMost(leftBehindLines(records), 3, ': `mesh purge`')),
  ];
  const named = section('Names', atMost(nameLines(records), 5, ': `mesh get routes`'));
  const [nodes, assignments] = [ofKind('Node'), ofKind('Assignment')];
  const room = SCREEN - top.length - named.length - 6;
  const forNodes = Math.min(nodes.length, Math.max(room - assignments.length, Math.ceil(room / 2)));
  const lines = [
    ...top,
    ...section('Nodes', listing(records, plane, nodes, forNodes)),
    ...section('Assignments', listing(records, plane, assignments, room - (forNodes < nodes.length ? 1 : forNodes))),
    ...named,
    ...(nodes.length === 0
      ? [[], ['There is no Node yet. Add one to the store, then run `mesh token create NODE`.']]
      : []),
  ];
  return { lines, well: findings.length + jobs.length === 0 };
}

function headline(
  records: Records,
  { running, late }: Plane,
  { faults, underWay, jobs }: Record<'faults' | 'underWay' | 'jobs', number>,
  ofKind: (kind: SubjectKind) => Status[],
): Line {
  const share = (kind: SubjectKind): string =>
    `${ofKind(kind).filter(isReadyNow).length}/${ofKind(kind).length} ${plural(kind)}`;
  const amount = (standing: Standing): number =>
    ofKind('Assignment').filter((it) => standingOf(it) === standing).length;
  const apart = (['unknown', 'suspended'] as const)
    .map((it) => (amount(it) > 0 ? `, ${amount(it)} ${it}` : ''))
    .join('');
  const wrong = [...(faults > 0 ? [count(faults, 'problem')] : []), ...(jobs > 0 ? [count(jobs, 'failing job')] : [])];
  const verdict =
    wrong.length > 0
      ? toned('bad', wrong.join(', '))
      : underWay > 0
        ? toned('warn', 'changing')
        : toned('good', amount('suspended') > 0 ? 'all that should run is ready' : 'all is ready');
  const dated = running && late.length === 0 ? '' : ', as last known';
  const name = records.value(settings, 'mesh')?.name;
  return [
    toned('strong', name && name !== 'mesh' ? `Mesh ${name}` : 'Mesh'),
    ': ',
    verdict,
    ` (${share('Node')} and ${share('Assignment')} ready${apart}${dated})`,
  ];
}

function told(findings: Finding[], most: number, warning: boolean): Line[] {
  const detail = findings.length > 3 ? 1 : 4;
  const rest = [...new Set(findings.slice(most).flatMap(({ affects }) => affects))];
  const where = rest.length > 0 ? `, in ${some(rest)}` : '';
  const more = `… and ${findings.length - most} more${where}: \`mesh describe KIND NAME\` tells each.`;
  return [
    ...findings.slice(0, most).flatMap((finding) => findingLines(finding, { detail, warning })),
    ...(findings.length > most ? [[more]] : []),
  ];
}

function briefly({ trouble, affects }: Finding): Line {
  return [toned('warn', '… '), affects.length > 0 ? `${some(affects, 2)}: ` : '', trouble.cause.message];
}

/** A table where there is room. Otherwise those that are not ready have rows, faults first, and the rest a line. */
function listing(records: Records, plane: Plane, statuses: Status[], room: number): Line[] {
  const [first] = statuses;
  if (!first) return [];
  const fits = statuses.length <= room;
  const isFaulty = ({ troubles }: Status): number => Number(troubles.some(({ gravity }) => gravity !== 'progress'));
  const unready = statuses.filter((status) => !isReadyNow(status)).sort((a, b) => isFaulty(b) - isFaulty(a));
  const rows = (fits ? statuses : unready.slice(0, Math.max(room - 2, 0))).map((each) => rowOf(records, each, plane));
  const shown = new Set(rows.map(({ NAME }) => NAME));
  const others = (standing: Standing): Line[] => {
    const names = statuses
      .filter((status) => !shown.has(status.name) && standingOf(status) === standing)
      .map(({ name }) => name);
    const tone = standing === 'ready' ? 'good' : standing === 'suspended' ? 'warn' : 'bad';
    return names.length > 0 ? [[toned(tone, `${names.length} ${standing}: `), some(names, 10)]] : [];
  };
  return [
    ...(rows[0] ? table(rows.map(Object.values), Object.keys(rows[0])) : []),
    ...(['not ready', 'unknown', 'suspended', 'ready'] as const).flatMap(others),
  ];
}

function nameLines(records: Records): Line[] {
  const byName = new Map<string, string[]>();
  for (const { value } of records.list(routes)) {
    if (!value || value.names.length === 0) continue;
    const others = value.names.flatMap(({ name }) => (name === value.internal ? [] : [name]));
    byName.set(value.internal, [
      value.internal,
      `${value.from.kind.toLowerCase()}/${value.from.name}`,
      some(others, 2),
    ]);
  }
  return table([...byName.values()]);
}
