import { atMost, diffLine, indented, type Line, section, table, type Tone, toned } from '../describe/text/lines.ts';
import { findingLines } from '../describe/text/trouble.ts';
import { count, some } from '../../platform/words.ts';
import type { Prediction, ShapeChange } from '../../protocol/api/routes/diff.ts';
import { dnsRow } from '../../protocol/api/wording.ts';

const TONES: Record<ShapeChange['action'], Tone> = {
  add: 'good',
  change: 'warn',
  remove: 'bad',
  restart: 'warn',
  reload: 'warn',
  run: 'warn',
};
const MOST_DIFF_LINES = 40;

export function differs({ resources, nodes, names, dns, held, troubles }: Prediction): boolean {
  return [resources, nodes, names, dns, held, troubles].some((list) => list.length > 0);
}

export function reportOf({ resources, nodes, names, dns, held, troubles }: Prediction, full = false): Line[] {
  const restarts = nodes
    .flatMap(({ changes }) => changes)
    .filter(({ action, target }) => action === 'restart' && target.startsWith('container:'));
  const summary = [
    `${count(nodes.length, 'node')} would change`,
    `${count(restarts.length, 'container')} would restart`,
    ...(held.length > 0 ? [`${count(held.length, 'change')} would be held`] : []),
    ...(troubles.length > 0 ? [`${count(troubles.length, 'problem')} would arise`] : []),
  ];
  const needed = (wanted: boolean): Line[] => table(dns.filter((record) => record.needed === wanted).map(dnsRow));
  return [
    ...section('Resources', table(resources.map(({ resource, change }) => [change, resource]))),
    ...section(
      'Problems',
      troubles.flatMap((finding) => findingLines(finding, { detail: 5 })),
    ),
    ...section(
      'Held until `mesh confirm`',
      held.map((message) => [message]),
    ),
    ...shared(nodes).flatMap(({ on, changes }) =>
      section(
        `On ${full ? on.join(', ') : some(on, 8)}`,
        changes.flatMap((change) => changeLines(change, full)),
      ),
    ),
    ...section(
      'Names',
      table(
        names.map(({ name, from, to }) => [
          !from ? 'added' : to ? 'moved' : 'removed',
          name,
          [from, to].filter(Boolean).join(' → '),
        ]),
      ),
    ),
    ...section('Public DNS records needed', needed(true)),
    ...section('Public DNS records no longer needed', needed(false)),
    [],
    [toned('strong', `${summary.join(', ')}.`)],
  ].slice(1);
}

/** A change that is the same on several nodes is told once, for all of them. */
function shared(nodes: Prediction['nodes']): { on: string[]; changes: ShapeChange[] }[] {
  const byChange = new Map<string, { on: string[]; change: ShapeChange }>();
  for (const { node, connected, changes } of nodes) {
    const name = connected ? node : `${node} (when it connects again)`;
    for (const change of changes) {
      const key = JSON.stringify(change);
      if (!byChange.get(key)?.on.push(name)) byChange.set(key, { on: [name], change });
    }
  }
  const byNodes = new Map<string, { on: string[]; changes: ShapeChange[] }>();
  for (const { on, change } of byChange.values()) {
    if (!byNodes.get(on.join())?.changes.push(change)) byNodes.set(on.join(), { on, changes: [change] });
  }
  return [...byNodes.values()].sort((a, b) => a.on.length - b.on.length);
}

function changeLines({ action, target, why, diff = [] }: ShapeChange, full: boolean): Line[] {
  const below = [
    ...(why.length > 1 ? why.map((reason) => [reason]) : []),
    ...atMost(diff.map(diffLine), full ? Infinity : MOST_DIFF_LINES, ': --full shows them'),
  ];
  return [
    [toned(TONES[action], action.padEnd(8)), target.replace(':', ' '), why.length === 1 ? `: ${why[0]}` : ''],
    ...indented(below, 10),
  ];
}
