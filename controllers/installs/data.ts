// An instance starts only on the data that it had, or on what the operator has accepted in its place.
import { understands } from '../../resources/capability.ts';
import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { agesAt, copyName, copyOn, foldersOf, sizeAndAge } from '../../resources/copies.ts';
import { digestOf } from '../../resources/digest.ts';
import { heldCondition } from '../../resources/sdk/holds.ts';
import { hostPaths } from '../../resources/paths.ts';
import type { Install } from '../../resources/records/install.ts';
import { instances } from '../../resources/records/instance.ts';
import { nodes } from '../../resources/records/node.ts';
import type { Hold } from '../../resources/sdk/record.ts';
import { consumersOf, type Release } from '../../resources/records/release.ts';
import { type Arrival, type Copy, type AppIdentity, appIdentities } from '../../resources/records/identity.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import { DATA_MISSING } from '../../resources/shapes/report.ts';
import type { DirectoryShape } from '../../resources/shapes/shape.ts';
import { reportOf, shapeStatus, unready } from '../../resources/sdk/shape-status.ts';
import { type Context, defineIndex, type View } from '../../resources/sdk/stage.ts';

const unwantedOf = defineIndex(instances, ({ assignment, unwanted }) => (unwanted ? [assignment] : []));

export interface DataStatus {
  /** The id's folder, with the identity that its host is to check. */
  folder?: DirectoryShape;
  value?: Install['data'];
  /** Nothing of the release may be installed. */
  held?: { hold: Hold; condition: Condition; wakeAt?: number };
  /** It may be installed, and may not start. */
  awaited?: Condition;
  /** It is taking over from an instance on another node, which still runs. */
  succeeds?: true;
}

/** Closed to other users of the machine, whatever modes the containers give to what is inside. */
export function dataFolder({ id, programs }: Release): DirectoryShape {
  const path = hostPaths.dataOf(id);
  return {
    id: shapeId.directory(path),
    type: 'directory',
    path,
    mode: '0700',
    owner: programs?.daemon.user,
    keep: true,
  };
}

export function dataStatusOf(key: string, context: Context<Install>, release: Release): DataStatus {
  const status = copyStatusOf(key, context, release);
  const first = !status.held && !context.previous?.value?.cleared;
  const rival = first && singletonBefore(context.view, key);
  if (!rival) return status;
  const message = `${release.assignment} starts on ${release.node} once ${rival} has stopped, since it is a singleton`;
  const awaited = notReady('WaitingForMove', message, { waitsFor: { type: instances.name, key: rival } });
  return { ...status, succeeds: true, awaited };
}

/** The instance that a singleton is moving from. Even on a node that is away it may be running still. */
function singletonBefore(view: View, key: string): string | undefined {
  const { assignment = '', admitted } = view.get(instances, key) ?? {};
  if (!Object.values(admitted?.module.spec.containers ?? {}).some(({ singleton }) => singleton)) return undefined;
  return view.get(instances, key)?.unwanted ? undefined : view.find(unwantedOf, assignment)[0]?.key;
}

function copyStatusOf(key: string, context: Context<Install>, release: Release): DataStatus {
  const { view, previous, now } = context;
  const { id, node, assignment } = release;
  const appIdentity = view.get(appIdentities, id);
  const arrival =
    appIdentity?.arrivals && Object.hasOwn(appIdentity.arrivals, node) ? appIdentity.arrivals[node] : undefined;
  if (appIdentity && arrival) return arriving(appIdentity, release, arrival, now);
  const copy = copyOn(appIdentity, node);
  if (!appIdentity || !copy || copy.left) return {};
  const name = copyName(appIdentity, node);
  const noting = (seen: Copy['seen']): Condition | undefined =>
    copy.paths.length > 0 && copy.seen !== seen
      ? notReady('Preparing', `the data of ${assignment} on ${node} is being recorded`, {
          waitsFor: { type: appIdentities.name, key: id },
        })
      : undefined;
  if (!understands(view.get(nodes, node)?.facts)) {
    const made = copy.paths.some((path) => reportOf(view, node, shapeId.directory(path))?.state === 'ready');
    return { value: { copy: name, seen: made ? 'present' : undefined } };
  }

  const folder = { ...dataFolder(release), data: { copy: name, paths: copy.paths, expect: copy.seen } };
  const { state, reason, message = '', fix, facts } = shapeStatus(view, node, folder);
  const before = previous?.value?.data?.copy === name ? previous.value.data.missing : undefined;
  const missing =
    reason === DATA_MISSING
      ? { hold: before?.hold ?? digestOf(['missing', key, name, now]).slice(0, 12), message, fix }
      : state === 'ready'
        ? undefined
        : before;
  if (missing) return { folder, value: { copy: name, missing }, held: missingHold(view, key, release, missing) };
  const marked = state === 'ready' && (copy.paths.length > 0 || facts?.marked);
  return {
    folder,
    value: { copy: name, seen: marked ? 'marked' : undefined },
    awaited: unready(view, node, [folder]) ?? noting('marked'),
  };
}

function missingHold(
  view: View,
  key: string,
  { assignment, node }: Release,
  missing: NonNullable<NonNullable<Install['data']>['missing']>,
): DataStatus['held'] {
  const consumers = [...new Set(view.find(consumersOf, key).map(({ value }) => value.assignment))];
  const also = consumers.length > 0 ? `. That includes what it kept for ${consumers.join(', ')}` : '';
  const hold = { id: missing.hold, message: `${assignment} had data on ${node}, and ${missing.message}${also}` };
  const fix = `${missing.fix ?? ''} It then starts by itself. To start it without that data, run \`mesh confirm\`.`;
  return { hold, condition: notReady('Held', hold.message, { fix: fix.trim() }) };
}

function arriving(
  appIdentity: AppIdentity,
  { id, node, assignment }: Release,
  arrival: Arrival,
  now: number,
): DataStatus {
  if (arrival.hold === undefined) {
    const succeeds = arrival.after?.type === 'release' || undefined;
    const what = succeeds ? `${arrival.after?.key} has stopped` : 'the copy that it left there has been purged';
    const message = `${assignment} starts on ${node} once ${what}`;
    return { succeeds, awaited: notReady('WaitingForData', message, { waitsFor: arrival.after }) };
  }
  const told = (at: string, copy: Copy): string =>
    `${foldersOf(id, copy)} on ${at}${copy.left ? ` (${sizeAndAge(copy, now)})` : ''}`;
  const older = copyOn(appIdentity, node);
  const newer = (arrival.newer ?? []).map((at) => ({ at, copy: copyOn(appIdentity, at) }));
  const where = newer.map(({ at, copy }) => (copy ? `is in ${told(at, copy)}` : `was on ${at}, and is purged`));
  const message = older
    ? `${assignment} would start on an older copy of its data, in ${told(node, older)}. The newer ${where.join(' and ')}`
    : `${assignment} had data, and would start on ${node} with none. Its data ${where.join(' and ')}`;
  const hold = { id: arrival.hold, message };
  const times = [older, ...newer.map(({ copy }) => copy)].flatMap((copy) => (copy && agesAt(copy, now)) ?? []);
  const condition = heldCondition(hold, `assign it to ${newer.map(({ at }) => at).join(' or ')} again`);
  return { held: { hold, condition, wakeAt: times.length > 0 ? Math.min(...times) : undefined } };
}
