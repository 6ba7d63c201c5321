import { atMost, type Figure } from '../figures.ts';
import { measure } from './measure.ts';
import { total } from './usage.ts';

/** Nodes that run only the operator's containers. */
export function scale(): Promise<Figure[]> {
  return compare(1000, false);
}

/** With all that `mesh init` assigns to a node, and a route for every instance. */
export function scaleStarter(): Promise<Figure[]> {
  return compare(300, true);
}

/** Measures meshes of 10 nodes, a tenth of `nodes`, and `nodes`. */
export async function compare(nodes: number, starter: boolean): Promise<Figure[]> {
  const runs = [];
  for (const size of [10, nodes / 10, nodes]) runs.push(await measure(size, { starter }));
  const [small, tenth, large] = runs;
  const each = (work, figureOf, unit) => ({
    work,
    measured: `${runs.map((run) => Math.round(figureOf(run))).join(' / ')} ${unit}`,
  });
  const growth = (work, figureOf, unit, base, limit) => [
    each(work, figureOf, unit),
    atMost(`${work}: ${nodes} nodes / ${base.nodes}`, figureOf(large) / figureOf(base), limit, 'x'),
  ];
  const starts = (work, step) => [
    ...growth(work, (run) => run[step].time, 'ms', tenth, 12),
    { ...each(`${work}: processor`, (run) => total(run[step].processor), 'ms'), note: shares(large[step].processor) },
  ];
  const overview = (work, figureOf) => [
    each(work, figureOf, 'ms'),
    atMost(`${work}: ${nodes} nodes`, figureOf(large), 1000, ' ms'),
  ];
  const peak = (run) =>
    ['firstStart', 'joinOne', 'reconnect', 'restart']
      .map((step) => run[step].memory)
      .sort((a, b) => total(b) - total(a))[0];
  const memory = (run) => total(peak(run));
  const { joinOne, reconnect, restart } = large;
  return [
    each('size', (run) => run.nodes, 'nodes, with 10 instances each'),
    ...growth('edit, until the new container is declared', (run) => run.edit.declared, 'ms', small, 2),
    ...growth('edit, until the old one is to go', (run) => run.edit.replaced, 'ms', small, 2),
    each('edit: the slowest until declared', (run) => run.edit.slowest, 'ms'),
    each('edit: processor', (run) => run.edit.processor, 'ms'),
    atMost('edit: declarations to other nodes', large.edit.toOtherNodes, 0, ''),
    ...starts('first start', 'firstStart'),
    ...starts('restart', 'restart'),
    atMost('restart: declarations sent', restart.declarations, 0, ''),
    ...growth('peak memory', memory, 'MiB', tenth, 12),
    { ...atMost('peak memory in all', memory(large), 2048, ' MiB'), note: shares(peak(large)) },
    each('one joins', (run) => run.joinOne.time, 'ms'),
    each('one joins: declarations sent', (run) => run.joinOne.declarations, ''),
    atMost('one joins: containers started or stopped', joinOne.started + joinOne.stopped, 0, ''),
    each('all reconnect, until linked', (run) => run.reconnect.linked, 'ms'),
    each('all reconnect, until at rest', (run) => run.reconnect.time, 'ms'),
    each('all reconnect: dials that failed', (run) => run.reconnect.failedDials, ''),
    atMost('all reconnect: declarations sent', reconnect.declarations, 0, ''),
    ...overview('describe', (run) => run.read.overview),
    ...overview('describe, the first after a first start', (run) => run.firstStart.overview),
    ...overview('describe, the first after a restart', (run) => run.restart.overview),
    ...overview('describe, right after an edit', (run) => run.read.overviewAfterEdit),
    ...growth('describe assignment', (run) => run.read.describe, 'ms', small, 2),
    ...growth('describe node', (run) => run.read.describeNode, 'ms', small, 2),
    ...growth('get assignment', (run) => run.read.get, 'ms', small, 2),
    each('wait for one assignment', (run) => run.read.wait, 'ms'),
  ];
}

function shares(byProcess: Record<string, number>): string {
  const sorted = Object.entries(byProcess).sort(([, a], [, b]) => b - a);
  return sorted.map(([name, used]) => `${name} ${Math.round(used)}`).join(', ');
}
