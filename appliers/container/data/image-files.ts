import { randomBytes } from 'node:crypto';
import { lstatSync, readlinkSync, type Stats } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import type { Ran } from '../../program.ts';
import { complaint, diskFull, Setback } from '../../setback.ts';
import { csv, labelOptions } from '../arguments.ts';
import type { Fleet } from '../fleet.ts';
import type { Image } from '../image.ts';
import { label } from '../runtime.ts';
import { copyContent, moveContent } from './folders.ts';

/** An image's files, without running anything in it: many images have no shell. */
export interface ImageFiles {
  /** Of one of the folders that were asked for, if the image has it. */
  stat(target: string): Stats | undefined;
  copy(target: string, to: string): Promise<void>;
  /** Empty for a file that it lacks. */
  text(path: string): Promise<string>;
  close(): Promise<unknown>;
}

export function openImage(fleet: Fleet, image: Image, targets: string[]): Promise<ImageFiles> {
  return fleet.runtime.name === 'podman' ? mounted(fleet, image) : throughVolumes(fleet, image, targets);
}

/** Docker fills a new volume, owner and all, when it creates a container. That one is never started. */
async function throughVolumes(fleet: Fleet, image: Image, targets: string[]): Promise<ImageFiles> {
  const name = `mesh-temporary-${randomBytes(6).toString('hex')}`;
  const close = (): Promise<Ran> => fleet.run(['rm', '--force', '--volumes', name]);
  const options = [
    `--name=${name}`,
    '--network=none',
    '--entrypoint=none',
    ...labelOptions({ [label.mesh]: fleet.machine.mesh, [label.temporary]: 'true' }),
    ...targets.map((target) => `--mount=${csv(['type=volume', `target=${target}`])}`),
  ];
  check(await fleet.run(['create', ...options, '--', image.id], { timeout: 0 }));
  const { volumes = [] } = (await fleet.inspect(name)) ?? {};
  const pathOf = (target: string): string => {
    const volume = volumes.find((it) => it.target === target);
    if (!volume) throw new Error(`Docker made no volume of ${target}`);
    return volume.path;
  };
  return {
    stat: (target) => lstatSync(pathOf(target)),
    copy: (target, to) => moveContent(pathOf(target), to),
    async text(path) {
      const copy = fleet.scratch.write('copy', '');
      await fleet.run(['cp', '--follow-link', `${name}:${path}`, copy.path]);
      return textOf(copy.path).finally(copy.discard);
    },
    close,
  };
}

/** Podman fills a volume only when its container starts, but it mounts an image. */
async function mounted(fleet: Fleet, image: Image): Promise<ImageFiles> {
  const root = check(await fleet.run(['image', 'mount', image.id])).stdout.trim();
  const stat = (target: string): Stats | undefined => {
    const found = lstatSync(below(root, target), { throwIfNoEntry: false });
    return found?.isDirectory() ? found : undefined;
  };
  return {
    stat,
    copy: async (target, to) => stat(target) && copyContent(below(root, target), to),
    text: (path) => textOf(below(root, path)),
    close: () => fleet.run(['image', 'unmount', image.id]),
  };
}

/** Follows links as the container would, so that none leads to the machine's own files. */
export function below(root: string, path: string): string {
  const rest = path.split('/');
  let reached = '/';
  for (let links = 0; rest.length > 0;) {
    const next = posix.resolve(reached, rest.shift()!);
    if (!lstatSync(root + next, { throwIfNoEntry: false })?.isSymbolicLink()) reached = next;
    else if (++links > 40) throw new Error(`${path} in the image is a loop of links`);
    else {
      const target = readlinkSync(root + next);
      if (target.startsWith('/')) reached = '/';
      rest.unshift(...target.split('/'));
    }
  }
  return root + reached;
}

async function textOf(path: string): Promise<string> {
  return lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readFile(path, 'utf8') : '';
}

function check(ran: Ran): Ran {
  if (ran.code === 0) return ran;
  const message = `cannot read the image's files: ${complaint(ran, 1)}`;
  throw diskFull(message) ?? new Setback({ state: 'failed', reason: 'DataNotPrepared', message });
}
