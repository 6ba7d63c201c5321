// Where an id's data lies, and which instance may use which copy.
import { copyName, roundOf } from '../../resources/copies.ts';
import { unlessConfirmed } from '../../resources/sdk/holds.ts';
import { hostPaths } from '../../resources/paths.ts';
import { backends } from '../../resources/records/backend.ts';
import { installs } from '../../resources/records/install.ts';
import { instances } from '../../resources/records/instance.ts';
import { requested } from '../../resources/records/link.ts';
import { nodes } from '../../resources/records/node.ts';
import type { RecordEvent } from '../../resources/sdk/record.ts';
import { releasesById } from '../../resources/records/release.ts';
import { appIdentities, type Arrival, type Copy, type AppIdentity } from '../../resources/records/identity.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import { reportOf } from '../../resources/sdk/shape-status.ts';
import type { Context, View } from '../../resources/sdk/stage.ts';
import { own, type Subject } from './subject.ts';

export interface Copies {
  copies: Record<string, Copy>;
  rounds: Record<string, number>;
  arrivals: Record<string, Arrival>;
  events: Omit<RecordEvent, 'at'>[];
}

/** `keepers` are the admitted instances of the id that may have data. */
export function copiesOf(id: string, context: Context<AppIdentity>, had: AppIdentity, keepers: Subject[]): Copies {
  const { view, now } = context;
  const before = had.copies ?? inherited(view, had, keepers, now);
  const found: Copies = { copies: {}, rounds: { ...had.rounds }, arrivals: {}, events: [] };
  const used = new Set(keepers.map(({ node }) => node));
  for (const [node, copy] of Object.entries(before)) {
    if (used.has(node) || copy.left) found.copies[node] = copy;
    else if (copy.seen) found.copies[node] = { ...copy, left: { since: now, usedAt: now } };
  }
  const wanted = new Set(keepers.filter(({ key }) => !view.get(instances, key)?.unwanted).map(({ node }) => node));
  const serving = [...wanted].some((node) => own(before, node)?.seen && !before[node]!.left);
  /** The newest copies, which no instance is to go on with. */
  const abandoned = Object.keys(found.copies).filter(
    (node) => before[node]!.seen && !before[node]!.succeededOn && !wanted.has(node),
  );
  for (const subject of keepers) {
    const { node } = subject;
    let copy = own(found.copies, node);
    if (!copy || copy.left) {
      const movedFrom = view.get(instances, subject.key)?.movedFrom ?? [];
      const agreed = abandoned.filter((it) => movedFrom.includes(it));
      const unasked = serving || (copy && !copy.succeededOn) ? [] : abandoned.filter((it) => !agreed.includes(it));
      // What followed an older copy may have been purged since.
      const newer = unasked.length === 0 && copy?.succeededOn && agreed.length === 0 ? [copy.succeededOn] : unasked;
      const arrival = arrivalOf(context, subject, had, copy, newer, movedFrom);
      if (arrival) {
        found.arrivals[node] = arrival;
        continue;
      }
      for (const other of [...agreed, ...unasked]) found.copies[other] = { ...found.copies[other]!, succeededOn: node };
      copy = { paths: copy?.paths ?? [], seen: copy?.seen };
    }
    found.copies[node] = inUse(view, subject, had, copy, found);
  }
  return found;
}

/** What keeps an instance from taking up a copy on its node, be that a new one or one that it left there. */
function arrivalOf(
  { view, now }: Context<AppIdentity>,
  { id, node }: Subject,
  had: AppIdentity,
  copy: Copy | undefined,
  newer: string[],
  movedFrom: string[],
): Arrival | undefined {
  const since = own(had.arrivals ?? {}, node)?.since ?? now;
  if (copy?.left?.purging) return { since, after: { type: appIdentities.name, key: id } };
  const hold = newer.length > 0 ? unlessConfirmed(view, ['data', id, node, since], '') : undefined;
  if (hold) return { since, hold: hold.id, newer };
  // Two copies never serve at once. On a node that is away nothing can be stopped, and the operator has said to go on.
  const last = view.find(releasesById, id).find(({ key, value }) => {
    const instance = movedFrom.includes(value.node) ? view.get(instances, key) : undefined;
    return instance?.unwanted && (!instance.leaving || view.document(nodes, value.node)?.state === 'linked');
  });
  return last && { since, after: { type: 'release', key: last.key } };
}

/** Takes in what the node has read back, and the operator's word that data which is missing is given up. */
function inUse(view: View, subject: Subject, had: AppIdentity, copy: Copy, found: Copies): Copy {
  const { id, key, node } = subject;
  const paths = [...pathsOf(subject), ...volumesOf(view, subject, [copy])];
  const data = view.get(installs, key)?.data;
  const reported = data?.copy === copyName(had, node) ? data : undefined;
  if (reported?.missing && requested(view, 'confirm', reported.missing.hold)) {
    found.rounds[node] = (roundOf(had, node) ?? 0) + 1;
    found.events.push({ reason: 'DataGivenUp', message: `${id} starts over on ${node}.`, warning: true });
    return { paths };
  }
  return { paths, seen: copy.seen === 'marked' ? copy.seen : (reported?.seen ?? copy.seen) };
}

/** An identity of the first release knows only the nodes. */
function inherited(view: View, had: AppIdentity, keepers: Subject[], now: number): Record<string, Copy> {
  const entries = had.nodes.map((node): [string, Copy] => {
    const subject = keepers.find((it) => it.node === node);
    if (!subject) return [node, { paths: [], seen: 'present', left: { since: now }, succeededOn: keepers[0]?.node }];
    const paths = pathsOf(subject);
    const made = paths.some((path) => reportOf(view, node, shapeId.directory(path))?.state === 'ready');
    return [node, { paths, seen: made ? 'present' : undefined }];
  });
  return Object.fromEntries(entries);
}

/** Which volumes an image declares is known only once it has run, be that on another node. */
export function hasVolumes(view: View, subject: Subject, { copies = {} }: AppIdentity): boolean {
  return volumesOf(view, subject, Object.values(copies)).length > 0;
}

/** The folders of its images' volumes, as its containers have them now or had them in one of these copies. */
function volumesOf(view: View, { id, key, module }: Subject, copies: Copy[]): string[] {
  return Object.keys(module.spec.containers).flatMap((name) => {
    const folder = hostPaths.volumes(id, name);
    const known = copies.some(({ paths }) => paths.includes(folder)) || view.member(backends, key, 'volumes', name);
    return known ? [folder] : [];
  });
}

function pathsOf({ id, module, data }: Subject): string[] {
  const names = Object.values(module.spec.containers).flatMap((container) => Object.keys(container.data));
  return [...new Set(names.map((name) => own(data, name)?.hostPath ?? hostPaths.data(id, name)))].sort();
}
