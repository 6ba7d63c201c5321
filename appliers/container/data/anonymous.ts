// The first release left an image's volumes to the runtime. Their content moves to the role's folder once their
// container has gone.
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from '../../../resources/failure.ts';
import type { Fleet } from '../fleet.ts';
import { type Container, containerIds } from '../inspect.ts';
import { label } from '../runtime.ts';
import { copyContent, entriesOf, folderOf, must, readNote, writeNote } from './folders.ts';
import { volumeIn } from './volumes.ts';

type Volumes = Container['volumes'];

const NOTE = '.anonymous.json';

/** Nothing else says whose they were, once somebody has removed the container. */
export async function noteAnonymous({ volumes, labels }: Container): Promise<void> {
  const folder = volumes.length > 0 && folderOf(labels[label.role]);
  if (!folder) return;
  const noted = (await readNote<Volumes>(join(folder, NOTE))) ?? [];
  const fresh = volumes.filter(({ name }) => !noted.some((it) => it.name === name));
  if (fresh.length > 0) await writeNote(join(folder, NOTE), [...noted, ...fresh]);
}

/** Takes over the noted volumes that no container has any more. One whose place is taken is left as it is. */
export async function takeOverAnonymous(fleet: Fleet, role: string | undefined): Promise<void> {
  const folder = folderOf(role);
  const noted = folder && (await readNote<Volumes>(join(folder, NOTE)));
  if (!noted) return;
  const inUse: Volumes = [];
  for (const volume of noted) {
    const { name, path, target } = volume;
    const place = volumeIn(folder, target);
    const holdsAnything = (await entriesOf(path)).length > 0;
    if ((await containerIds(fleet.runtime, [`volume=${name}`])).length > 0) inUse.push(volume);
    else if (holdsAnything && (await entriesOf(place)).length > 0)
      fleet.machine.log('warn', 'an anonymous volume is left as it is', { volume: name, role, target });
    else {
      if (holdsAnything) await move(path, place);
      await fleet.run(['volume', 'rm', '--', name]);
    }
  }
  await (inUse.length > 0 ? writeNote(join(folder, NOTE), inUse) : rm(join(folder, NOTE)));
}

/** All of it or none of it is in its place, wherever this is cut off. */
async function move(path: string, place: string): Promise<void> {
  if (existsSync(place)) await rm(place, { recursive: true });
  try {
    await rename(path, place);
    await mkdir(path);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    const partial = join(place, '../.moving');
    await rm(partial, { recursive: true, force: true });
    await copyContent(path, partial);
    await must(['sync', '-f', partial]);
    await rename(partial, place);
  }
  await must(['sync', join(place, '..')]);
}
