// The copies that an id has left behind: each is measured once, and deleted when the operator asks.
import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { copySubject, isOurs, roundOf } from '../../resources/copies.ts';
import { hostPaths } from '../../resources/paths.ts';
import { requested } from '../../resources/records/link.ts';
import { nodes } from '../../resources/records/node.ts';
import { releasesById } from '../../resources/records/release.ts';
import type { Copy, AppIdentity } from '../../resources/records/identity.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape, Shape } from '../../resources/shapes/shape.ts';
import { shapeStatus, unready } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { measureFolders } from '../../resources/shell/folders.ts';
import type { Copies } from './copies.ts';
import { borrowed, deletion, isInMesh } from './purge.ts';
import { type Subject, subjectOf, subjectsOf } from './subject.ts';

export interface Cleanup {
  /** By node. */
  shapes: Record<string, Shape[]>;
  /** The nodes whose copies are no more. */
  gone: string[];
  unfinished?: Condition;
}

/** Brings `found` up to date with what has been measured and deleted. */
export function cleanupOf(view: View, id: string, had: AppIdentity, found: Copies): Cleanup {
  const cleanup: Cleanup = { shapes: {}, gone: [] };
  for (const [node, copy] of Object.entries(found.copies)) {
    const { left } = copy;
    if (!left) continue;
    // An instance whose module has dropped its data leaves a copy behind without leaving the node.
    const tenant = subjectsOf(view, id).find((it) => it.node === node && !Object.hasOwn(found.arrivals, node));
    const unused = !view
      .find(releasesById, id)
      .some(({ key, value }) => value.node === node && hasRun(view, key, found));
    const at = requested(view, 'purge', copySubject(id, node))?.at ?? 0;
    // A request is answered there and then. Left standing, it would fire on the day that nothing is in its way.
    const asked = !left.purging && at > Math.max(left.since, left.refused?.at ?? 0);
    const refusal = asked ? (borrowed(view, id, node) ?? (tenant && inUse(id, tenant))) : undefined;
    if (refusal) found.copies[node] = { ...copy, left: { ...left, refused: { at, refusal } } };
    else if (left.purging || (asked && unused)) {
      const shape = deletion(id, left.purging ?? at);
      const awaited = isInMesh(view, node) ? unready(view, node, [shape]) : undefined;
      if (awaited) {
        found.copies[node] = { ...copy, left: { ...left, purging: left.purging ?? at } };
        cleanup.shapes[node] = [shape];
        cleanup.unfinished ??= awaited;
      } else {
        found.rounds[node] = (roundOf(had, node) ?? 0) + 1;
        found.events.push({ reason: 'Purged', message: `The copy that ${id} left on ${node} is deleted.` });
        cleanup.gone.push(node);
      }
    } else if ((unused || tenant) && !left.measured && view.document(nodes, node)?.state === 'linked') {
      const shape = measurement(id, copy);
      const { state, facts } = shapeStatus(view, node, shape);
      const measured = ['ready', 'failed', 'refused'].includes(state) && withSize(copy, facts?.output);
      if (measured) found.copies[node] = measured;
      else if (measured === undefined) cleanup.gone.push(node);
      else cleanup.shapes[node] = [shape];
    }
  }
  for (const node of cleanup.gone) delete found.copies[node];
  return cleanup;
}

/** One that has yet to take up a copy has started nothing. */
function hasRun(view: View, key: string, { arrivals }: Copies): boolean {
  const subject = subjectOf(view, key);
  return !subject || !Object.hasOwn(arrivals, subject.node);
}

function inUse(id: string, { assignment, node }: Subject): Condition {
  return notReady(
    'InUse',
    `${id} cannot be purged on ${node}: ${assignment} runs there, and may go back to that data.`,
    {
      fix: `Move or delete ${assignment} first, or delete the folders in ${hostPaths.dataOf(id)} on the node yourself.`,
    },
  );
}

function measurement(id: string, copy: Copy): ActionShape {
  const home = hostPaths.dataOf(id);
  const folders = isOurs(id, copy) ? [home, ...copy.paths.filter((it) => !it.startsWith(`${home}/`))] : copy.paths;
  return {
    id: shapeId.action(`${id}/measure`),
    type: 'action',
    command: measureFolders(folders),
    when: { once: true, key: String(copy.left?.since) },
  };
}

/** Nothing for an empty folder of the first release, which may never have held anything. */
function withSize(copy: Copy, output = ''): Copy | undefined {
  const left = copy.left!;
  const [kibibytes, entries, written] = /^(\d+) (\d+) (\d+)$/m.exec(output)?.slice(1).map(Number) ?? [];
  if (entries === 0 && left.usedAt === undefined) return undefined;
  const usedAt = left.usedAt ?? (written && written * 1000);
  return { ...copy, left: { ...left, measured: true, bytes: kibibytes && kibibytes * 1024, usedAt } };
}
