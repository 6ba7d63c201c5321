import { setTimeout as pause } from 'node:timers/promises';
import { Failure } from '../../../resources/failure.ts';
import { declarations } from '../../../resources/records/declaration.ts';
import { reports } from '../../../resources/records/link.ts';
import type { ShapeReport } from '../../../resources/shapes/report.ts';
import { openState } from '../../plane/state/open.ts';
import type { State } from '../../plane/state/state.ts';

/** A mirror may fail once, and the host tries again. */
const TRIES = 2;

/** Resolves once the node has failed for good to install a package, or with nothing when `signal` aborts. */
export async function packageFailure(folder: string, node: string, signal: AbortSignal): Promise<Failure | undefined> {
  const state = openState(folder);
  // An earlier run may have left failures whose cause is mended, so only those since the start count.
  const before = new Map(failingPackages(state, node).map(({ id, failures }) => [id, failures]));
  while (await pause(500, true, { signal }).catch(() => false)) {
    const stuck = failingPackages(state, node);
    if (!stuck.some(({ id, failures }) => failures >= TRIES && failures !== before.get(id))) continue;
    const fixes = [...new Set(stuck.flatMap(({ fix }) => fix ?? []))];
    return new Failure(
      `The control plane runs and ${node} has joined, but a package is missing:\n` +
        stuck.map(({ id, message }) => `  ${message ?? id}`).join('\n'),
      [...fixes, 'The mesh keeps trying. Once that is mended, run this command again to see it through.'].join(' '),
      1,
    );
  }
  return undefined;
}

export function failingPackages(state: State, node: string): (ShapeReport & { id: string; failures: number })[] {
  const said = state.get(reports, node)?.value?.shapes ?? {};
  const shapes = state.get(declarations, node)?.value?.declaration.shapes ?? [];
  return shapes.flatMap(({ id, type, digest }) => {
    const report = said[id];
    const failed = type === 'package' && report?.digest === digest && report.state === 'failed';
    return failed ? [{ id, ...report, failures: report.facts?.failures ?? 1 }] : [];
  });
}
