import { lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import { volumeName } from '../../../resources/paths.ts';
import type { ContainerRun } from '../../../resources/shapes/container.ts';
import type { Image } from '../image.ts';
import { entriesOf } from './folders.ts';

export function volumeIn(folder: string, target: string): string {
  return join(folder, volumeName(target));
}

/** The paths that the image declares as volumes, or that an earlier one did and wrote to, and that nothing covers. */
export async function undeclaredVolumes(folder: string, spec: ContainerRun, image: Image): Promise<string[]> {
  const covered = [
    ...(spec.mounts ?? []).map(({ target }) => target),
    ...(spec.tmpfs ?? []).map((mount) => posix.resolve(mount.split(':')[0]!)),
  ];
  const earlier: string[] = [];
  for (const name of (await entriesOf(folder)).filter((it) => !it.startsWith('.'))) {
    if (await holdsData(join(folder, name))) earlier.push(`/${decodeURIComponent(name)}`);
  }
  return [...new Set([...image.volumes, ...earlier])].filter((path) => !covered.includes(path)).sort();
}

/** A link is no volume of its own: it leads to the data directory that the volume became. */
export async function holdsData(path: string): Promise<boolean> {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true && (await entriesOf(path)).length > 0;
}
