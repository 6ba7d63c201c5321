import { count, some } from '../../../platform/words.ts';
import type { Finding, FindingList, Overview, Standing } from '../../../protocol/api/status.ts';
import { atMost, type Line, section, table, toned } from '../text/lines.ts';
import { cellsOf } from '../text/row.ts';
import { findingLines } from '../text/trouble.ts';

type Listed = Overview['kinds'][number];

/** The lines of a screen. Tables give way to trouble, down to a line each. */
export const SCREEN = 44;
const MOST_FINDINGS = 8;
const MOST_OF_FURTHER_KINDS = 6;

/** Lines to print, and whether all that they tell of is as it should be. */
export interface Description {
  lines: Line[];
  well: boolean;
}

/** The whole mesh, trouble first. */
export function overviewPage(overview: Overview): Description {
  const { faults, failingJobs, underWay, warnings, kinds, leftBehind, well } = overview;
  const left = leftBehind.map(({ id, node, folders, sizeAndAge }) => [id, `on ${node}`, folders, sizeAndAge]);
  const [nodes, assignments] = ['Node', 'Assignment'].map((kind) => kinds.find((it) => it.kind === kind)) as [
    Listed,
    Listed,
  ];
  const top = [
    [
      ...headline(overview, nodes, assignments),
      warnings.total > 0 ? toned('warn', `, ${count(warnings.total, 'warning')}`) : '',
    ],
    ...section('Trouble', told(faults, MOST_FINDINGS, false)),
    ...section('Failing jobs', told(failingJobs, 3, true)),
    ...section('Under way', atMost(underWay.items.map(briefly), 5, '', underWay.total)),
    ...section('Warnings', told(warnings, 3, true)),
    ...section('Data left behind', atMost(table(left), 3, ': `mesh purge`')),
  ];
  const names = table(overview.names.map(({ internal, from, others }) => [internal, from, some(others, 2)]));
  const bottom = [
    ...kinds.filter((it) => it !== nodes && it !== assignments).flatMap((it) => listing(it, MOST_OF_FURTHER_KINDS)),
    ...section('Names', atMost(names, 5, ': `mesh get routes`', overview.nameCount)),
  ];
  const room = SCREEN - top.length - bottom.length - 6;
  const forNodes = Math.min(totalOf(nodes), Math.max(room - totalOf(assignments), Math.ceil(room / 2)));
  const lines = [
    ...top,
    ...listing(nodes, forNodes),
    ...listing(assignments, room - (forNodes < totalOf(nodes) ? 1 : forNodes)),
    ...bottom,
    ...(totalOf(nodes) === 0
      ? [[], ['There is no Node yet. Add one to the store, then run `mesh token create NODE`.']]
      : []),
  ];
  return { lines, well };
}

function totalOf({ names }: Listed): number {
  return Object.values(names).reduce((sum, { length }) => sum + length, 0);
}

function headline({ name, plane, faults, failingJobs, underWay }: Overview, nodes: Listed, assignments: Listed): Line {
  const share = (listed: Listed): string => `${listed.names.ready.length}/${totalOf(listed)} ${listed.plural}`;
  const amount = (standing: Standing): number => assignments.names[standing].length;
  const apart = (['unknown', 'suspended'] as const)
    .map((it) => (amount(it) > 0 ? `, ${amount(it)} ${it}` : ''))
    .join('');
  const wrong = [
    ...(faults.total > 0 ? [count(faults.total, 'problem')] : []),
    ...(failingJobs.total > 0 ? [count(failingJobs.total, 'failing job')] : []),
  ];
  const verdict =
    wrong.length > 0
      ? toned('bad', wrong.join(', '))
      : underWay.total > 0
        ? toned('warn', 'changing')
        : toned('good', amount('suspended') > 0 ? 'all that should run is ready' : 'all is ready');
  const dated = plane.running && plane.late.length === 0 ? '' : ', as last known';
  return [
    toned('strong', name && name !== 'mesh' ? `Mesh ${name}` : 'Mesh'),
    ': ',
    verdict,
    ` (${share(nodes)} and ${share(assignments)} ready${apart}${dated})`,
  ];
}

function told({ items, total, alsoAffected }: FindingList, most: number, warning: boolean): Line[] {
  const detail = total > 3 ? 1 : 4;
  const rest = [...new Set([...items.slice(most).flatMap(({ affects }) => affects), ...alsoAffected])];
  const where = rest.length > 0 ? `, in ${some(rest)}` : '';
  const more = `… and ${total - most} more${where}: \`mesh describe KIND NAME\` tells each.`;
  return [
    ...items.slice(0, most).flatMap((finding) => findingLines(finding, { detail, warning })),
    ...(total > most ? [[more]] : []),
  ];
}

function briefly({ trouble, affects }: Finding): Line {
  return [toned('warn', '… '), affects.length > 0 ? `${some(affects, 2)}: ` : '', trouble.cause.message];
}

/** A table where there is room. Otherwise those that are not ready have rows, faults first, and the rest a line. */
function listing(listed: Listed, room: number): Line[] {
  const { plural, names, rows, unready } = listed;
  const chosen =
    totalOf(listed) <= room
      ? rows
      : unready.slice(0, Math.max(room - 2, 0)).flatMap((name) => rows.filter((row) => row.name === name));
  const cells = chosen.map((row) => cellsOf(row));
  const shown = new Set(chosen.map(({ name }) => name));
  const others = (standing: Standing): Line[] => {
    const rest = names[standing].filter((name) => !shown.has(name));
    const tone = standing === 'ready' ? 'good' : standing === 'suspended' ? 'warn' : 'bad';
    return rest.length > 0 ? [[toned(tone, `${rest.length} ${standing}: `), some(rest, 10)]] : [];
  };
  return section(
    plural.replace(/^./, (first) => first.toUpperCase()),
    [
      ...(cells[0] ? table(cells.map(Object.values), Object.keys(cells[0])) : []),
      ...(['not ready', 'unknown', 'suspended', 'ready'] as const).flatMap(others),
    ],
  );
}
