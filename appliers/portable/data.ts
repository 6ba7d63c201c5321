// The identity of an instance's data: a mark in its folder, beside the directories that containers mount.
import { lstatSync, opendirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { equal } from '../../resources/digest.ts';
import type { DataIdentity } from '../../resources/shapes/shape.ts';
import type { Machine } from '../applier.ts';
import { look, put } from './disk.ts';

const MARK = '.mesh-data.json';
const LARGEST_MARK = 1024 * 1024;

export interface Mark {
  format: 1;
  mesh: string;
  copy: string;
  /** By path, each data directory that has been seen. */
  folders: Record<string, Folder>;
}

interface Folder {
  /** Tells it from another of the same path. */
  print: string;
  /** Where its file system is mounted. */
  mount: string;
  /** It has had something in it. */
  filled?: true;
}

/** What the host keeps itself, so that it needs no control plane to miss a folder that has gone with its mark. */
export interface Remembered {
  print: string;
  mark: Mark;
}

export type Finding =
  /** `missing` continues "it had data here, and". */
  | { missing: string; fix: string }
  /** `mark` is absent while there is nothing to mark. `stale` is that it has yet to be written. */
  | { mark?: Mark; stale: boolean };

/** Whether the data in the folder `home` is the copy that is declared. It changes nothing. */
export function examine(machine: Machine, home: string, data: DataIdentity, remembered?: Remembered): Finding {
  const { root, mesh } = machine;
  const { copy, paths, expect } = data;
  const folder = statOf(root + home);
  const mine = remembered?.mark.copy === copy ? remembered : undefined;
  const written = folder && readMark(root + home);
  // The module's own programs may tidy their folder.
  const found = written ?? (folder && mine?.print === printOf(folder) ? mine.mark : undefined);
  const known = found?.copy === copy && found.mesh === mesh ? found : undefined;
  const isInside = (path: string): boolean => path.startsWith(`${home}/`);
  const restore = `Put ${home} back on the node, or mount its disk.`;
  if (!known && (expect === 'marked' || mine)) {
    if (found) {
      const origin = found.mesh === mesh ? `begun on ${found.copy.split('/')[0]}` : 'of another mesh';
      return { missing: `${home} now holds another copy, ${origin}`, fix: restore };
    }
    // A disk of the operator's own outlives a reinstall.
    const lost = paths.length === 0 ? home : paths.find((path) => isInside(path) || isEmpty(root + path));
    if (lost && !isEmpty(root + lost)) return { missing: `${lost} now holds files of unknown origin`, fix: restore };
    if (lost) return none(root, lost, isInside(lost) ? home : lost);
  } else if (!known && expect === 'present' && paths.length > 0 && !paths.some((path) => statOf(root + path))) {
    return none(root, paths[0]!);
  }

  const folders: Mark['folders'] = {};
  for (const path of paths) {
    const [was, stats] = [known?.folders[path] ?? mine?.mark.folders[path], statOf(root + path)];
    if (!stats && !was) continue;
    const now = stats && { print: printOf(stats), mount: mountOf(root, path), empty: isEmpty(root + path) };
    if (was && now?.print !== was.print) {
      if (was.mount !== '/' && mountOf(root, was.mount) !== was.mount)
        return {
          missing: `the disk of ${path} is not mounted at ${was.mount}`,
          fix: `Mount ${was.mount} on the node.`,
        };
      // Another directory with something in it was put there on purpose, as by a restore.
      if (!now || (now.empty && (was.filled || !isInside(path)))) return none(root, path);
    }
    folders[path] = { print: now!.print, mount: now!.mount, filled: was?.filled || !now!.empty || undefined };
  }
  if (!known && paths.length === 0 && isEmpty(root + home)) return { stale: false };
  const mark: Mark = { format: 1, mesh, copy, folders };
  const same = folder && equal(mark, written) && equal({ print: printOf(folder), mark }, remembered);
  return { mark, stale: !same };
}

export async function writeMark(folder: string, mark: Mark): Promise<Remembered> {
  await put(join(folder, MARK), { kind: 'file', bytes: Buffer.from(`${JSON.stringify(mark)}\n`), mode: 0o600 });
  return { print: printOf(statSync(folder)), mark };
}

function none(root: string, path: string, restore = path): Finding {
  const missing = `has none: ${path} is ${statOf(root + path) ? 'empty' : 'gone'}`;
  return { missing, fix: `Put ${restore} back on the node, or mount its disk.` };
}

function readMark(folder: string): Mark | undefined {
  const path = join(folder, MARK);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  const thing = stats?.isFile() && stats.size < LARGEST_MARK ? look(path) : undefined;
  if (thing?.kind !== 'file') return undefined;
  try {
    const mark = JSON.parse(thing.bytes.toString()) as Mark;
    return mark.format === 1 && typeof mark.copy === 'string' && mark.folders ? mark : undefined;
  } catch {
    return undefined;
  }
}

function statOf(path: string): Stats | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isDirectory() ? stats : undefined;
}

/** Without the device's number, which may be another after a reboot. */
function printOf({ ino, birthtimeMs }: Stats): string {
  return `${ino} ${birthtimeMs}`;
}

function isEmpty(path: string): boolean {
  if (!statOf(path)) return true;
  const folder = opendirSync(path);
  try {
    for (let entry = folder.readSync(); entry; entry = folder.readSync())
      if (entry.name !== 'lost+found' && !entry.name.endsWith(MARK)) return false;
    return true;
  } finally {
    folder.closeSync();
  }
}

/** The top of the file system that a directory is on. */
function mountOf(root: string, path: string): string {
  const device = statOf(root + path)?.dev;
  if (device === undefined) return '/';
  const base = root && realpathSync(root);
  let top = realpathSync(root + path);
  while (top !== (base || '/') && top !== '/' && statSync(dirname(top)).dev === device) top = dirname(top);
  return top.slice(base.length) || '/';
}
