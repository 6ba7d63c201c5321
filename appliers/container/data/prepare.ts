import { existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { chmod, chown, mkdir, rename, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { digestOf } from '../../../resources/digest.ts';
import { hostPaths } from '../../../resources/paths.ts';
import type { DataSetup, Mount, TemporaryRun } from '../../../resources/shapes/container.ts';
import type { Item } from '../../applier.ts';
import { type Turns, turns } from '../../turns.ts';
import type { Fleet } from '../fleet.ts';
import type { Image } from '../image.ts';
import { takeOverAnonymous } from './anonymous.ts';
import { copyContent, entriesOf, folderOf, makeFolder, moveContent, must, readNote, writeNote } from './folders.ts';
import { type ImageFiles, openImage } from './image-files.ts';
import { changeOwner, declaredOwner, type Owner, ROOT, userIn } from './owners.ts';
import { holdsData, undeclaredVolumes, volumeIn } from './volumes.ts';

/** By folder, who was to own it when this role last started on it, and a digest of what that followed from. */
type Owners = Record<string, Owner & { of: string }>;

interface DataMount extends Mount, DataSetup {}

/** An instance's containers share folders, so one prepares at a time. */
const instances = new Map<string, Turns>();

/**
 * Makes a role's data what its image expects, while no container of the role runs on it. Gives the mounts for the
 * volumes that only the image declares.
 */
export async function prepareData(
  fleet: Fleet,
  role: string | undefined,
  spec: TemporaryRun,
  image: Image,
  progress?: Item['progress'],
): Promise<Mount[]> {
  for (const { source, createHostPath } of spec.mounts ?? []) {
    if (createHostPath && !existsSync(source)) await mkdir(source, { recursive: true });
  }
  const folder = folderOf(role);
  if (!folder) return [];
  const home = dirname(dirname(folder));
  if (!instances.has(home)) instances.set(home, turns());
  return instances.get(home)!(async () => {
    await takeOverAnonymous(fleet, role);
    const volumes: Mount[] = [];
    for (const target of await undeclaredVolumes(folder, spec, image)) {
      volumes.push({ source: await volumeFolder(folder, target), target });
    }
    // A folder of the operator's own is never filled or given away. One that is missing is not ours to make either.
    const declared = (spec.mounts ?? []).filter(({ data, source }) => data && isOurs(source, home));
    for (const mount of declared) await continueVolume(folder, mount, image);
    const mounts = [...declared, ...volumes].map((mount) => ({ ...mount, ...spec.data?.[mount.source] }));
    if (mounts.length > 0) await setUp(fleet, join(folder, '.owners.json'), mounts, spec, image, progress);
    return volumes;
  });
}

function isOurs(source: string, home: string): boolean {
  return source.startsWith(hostPaths.dataOf('')) && dirname(source) === home && existsSync(source);
}

async function volumeFolder(folder: string, target: string): Promise<string> {
  const path = volumeIn(folder, target);
  if (existsSync(path)) return realpathSync(path);
  await makeFolder(folder);
  await rm(path, { force: true });
  await mkdir(path, { mode: 0o755 });
  return path;
}

/** A volume that a release comes to declare keeps its content. A link lets one that does not declare it find that. */
async function continueVolume(folder: string, { source, target }: Mount, image: Image): Promise<void> {
  const volume = volumeIn(folder, target);
  await finishFilling(source);
  if (await holdsData(volume)) {
    if ((await entriesOf(source)).length > 0) return;
    await rename(volume, staged(source));
  } else if (!image.volumes.includes(target) && !lstatSync(volume, { throwIfNoEntry: false })) return;
  await makeFolder(folder);
  await rm(volume, { recursive: true, force: true });
  await symlink(`../../${basename(source)}`, volume);
  await finishFilling(source);
}

async function setUp(
  fleet: Fleet,
  notePath: string,
  mounts: DataMount[],
  spec: TemporaryRun,
  image: Image,
  progress?: Item['progress'],
): Promise<void> {
  const owners = (await readNote<Owners>(notePath)) ?? {};
  const due: (DataMount & { of: string; empty: boolean })[] = [];
  for (const mount of mounts) {
    await finishFilling(mount.source);
    const of = digestOf([image.id, spec.user, mount.owner, mount.seed, mount.noCopy, mount.readOnly]).slice(0, 16);
    const empty = (await entriesOf(mount.source)).length === 0;
    if (empty || owners[mount.source]?.of !== of) due.push({ ...mount, of, empty });
  }
  if (due.length === 0) return;
  progress?.('PreparingData', `preparing ${due.map(({ target }) => target).join(', ')} from its image`);
  const files = await openImage(
    fleet,
    image,
    due.map(({ target }) => target),
  );
  try {
    const user = (await userIn(files, spec.user ?? image.user)) ?? ROOT;
    for (const mount of due) {
      const owner = await ownerOf(mount, files, user, spec.user !== undefined);
      if (mount.empty)
        await fill(mount, files, owner, owners[mount.source], mount.owner !== undefined || spec.user !== undefined);
      else await follow(mount, owners[mount.source], owner, user);
      owners[mount.source] = { ...owner, of: mount.of };
    }
  } finally {
    await files.close();
  }
  await writeNote(notePath, owners);
}

/** Whom the module names; else the user that it names; else who has the path in the image; else the image's user. */
async function ownerOf(
  { owner, target, readOnly }: DataMount,
  files: ImageFiles,
  user: Owner,
  named: boolean,
): Promise<Owner> {
  if (owner) return declaredOwner(owner);
  const { uid, gid } = files.stat(target) ?? ROOT;
  return user.uid !== 0 && !readOnly && (named || uid === 0) ? user : { uid, gid };
}

/** `imposed` is for an owner that the image did not choose, who then gets what the image ships there too. */
async function fill(
  mount: DataMount,
  files: ImageFiles,
  owner: Owner,
  last: Owner | undefined,
  imposed: boolean,
): Promise<void> {
  const { source, target, seed, noCopy } = mount;
  const [now, shipped] = [statSync(source), noCopy || seed ? undefined : files.stat(target)];
  const partial = `${staged(source)}.partial`;
  await rm(partial, { recursive: true, force: true });
  await mkdir(partial, { mode: 0o700 });
  if (seed) await copyContent(seed, partial);
  else if (shipped) await files.copy(target, partial);
  const hasContent = (await entriesOf(partial)).length > 0;
  // Another container of the instance may have a use for the folder, where this one's image has none.
  const isAnothers = now.uid !== 0 && (owner.uid === 0 || (!shipped?.uid && now.uid !== last?.uid));
  if (!hasContent && !mount.owner && isAnothers) return rm(partial, { recursive: true });
  if (hasContent && (seed || (imposed && owner.uid !== shipped?.uid))) await changeOwner(partial, owner);
  await chown(partial, owner.uid, owner.gid);
  await chmod(partial, (shipped ?? now).mode & 0o7777);
  if (hasContent) await must(['sync', '-f', partial]);
  await rename(partial, staged(source));
  await finishFilling(source);
}

/** Hands data over when its owner has changed since the last start. What the app itself gave away stays so. */
async function follow(
  { source, owner: declared, readOnly }: DataMount,
  last: Owner | undefined,
  owner: Owner,
  user: Owner,
): Promise<void> {
  const { uid, gid, mode } = statSync(source);
  if (declared)
    return last?.uid === owner.uid && last.gid === owner.gid ? undefined : changeOwner(source, owner, { uid, gid });
  // Root needs nothing given to it, and an image that starts as root sees to its own folders.
  if (readOnly || owner.uid === 0 || owner.uid === uid) return;
  const shutOut = user.uid !== 0 && uid === 0 && !(mode & 0o002) && !(gid === user.gid && mode & 0o020);
  if (last ? last.uid === uid || (last.uid !== owner.uid && user.uid === owner.uid) : shutOut)
    await changeOwner(source, owner, { uid, gid });
}

/** Where a folder's whole first content waits to be moved in, so that a start that was cut off finds all of it. */
function staged(source: string): string {
  return join(dirname(source), `.${basename(source)}.filling`);
}

async function finishFilling(source: string): Promise<void> {
  const found = statSync(staged(source), { throwIfNoEntry: false });
  if (!found) return;
  await moveContent(staged(source), source);
  await chown(source, found.uid, found.gid);
  await chmod(source, found.mode & 0o7777);
  await rm(staged(source), { recursive: true });
}
