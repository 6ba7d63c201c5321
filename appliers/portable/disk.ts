import * as fs from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { type Digest, digestOfBytes } from '../../resources/digest.ts';
import { codeOf, Failure } from '../../resources/failure.ts';
import { groupCommit } from '../queues/group-commit.ts';
import { type Ids, isPrivileged } from './accounts.ts';
import { digestOfFile, PIECE_BYTES, piecesOf } from './pieces.ts';

/** What is at a path, or is to be. A link is never followed. */
export type Thing = { kind: 'absent' } | { kind: 'link'; target: string } | File;

/** The bytes of a large one stay on disk, at `source`. */
type File = ({ kind: 'file'; bytes: Buffer } | { kind: 'large'; source: string; digest: Digest }) &
  Ids & { mode: number };

export const ABSENT: Thing = { kind: 'absent' };

const MOST_LINKS = 16;
const datasync = promisify(fs.fdatasync);
const folderSyncs = new Map<string, () => Promise<void>>();

/** For a path whose content is only compared or copied, and may be of any size. */
export function statOnly(path: string): Thing {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size <= PIECE_BYTES) return look(path);
  const { mode, uid, gid } = stats;
  return { kind: 'large', source: path, digest: digestOfFile(path), mode: mode & 0o7777, uid, gid };
}

export function isFile(thing: Thing): thing is File {
  return thing.kind === 'file' || thing.kind === 'large';
}

export function digestOfContent(file: File): Digest {
  return file.kind === 'large' ? file.digest : digestOfBytes(file.bytes);
}

export function hasSameContent(one: File, other: File): boolean {
  if (one.kind === 'file' && other.kind === 'file') return one.bytes.equals(other.bytes);
  return digestOfContent(one) === digestOfContent(other);
}

export function look(path: string): Thing {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return ABSENT;
  if (stats.isSymbolicLink()) return { kind: 'link', target: fs.readlinkSync(path) };
  if (stats.isFile())
    return { kind: 'file', bytes: fs.readFileSync(path), mode: stats.mode & 0o7777, uid: stats.uid, gid: stats.gid };
  const what = stats.isDirectory() ? 'a directory' : 'a device, pipe or socket';
  throw new Failure(`${path} is ${what}, and was left alone`, 'Move it away on the node, or declare another path.');
}

/** An owner that `wanted` leaves out may be any. */
export function isSame(found: Thing, wanted: Thing): boolean {
  if (found.kind === 'link' && wanted.kind === 'link') return found.target === wanted.target;
  if (!isFile(found) || !isFile(wanted)) return found.kind === wanted.kind;
  const { uid = found.uid, gid = found.gid } = wanted;
  return found.mode === wanted.mode && found.uid === uid && found.gid === gid && hasSameContent(found, wanted);
}

/** Where a chain of links ends. It does not leave `root`. */
export function followLinks(root: string, path: string): string {
  let at = path;
  for (let links = 0; links < MOST_LINKS; links++) {
    if (!fs.lstatSync(at, { throwIfNoEntry: false })?.isSymbolicLink()) return at;
    at = resolve(fs.realpathSync(dirname(at)), fs.readlinkSync(at));
    if (!at.startsWith(`${root}/`)) at = root + at;
  }
  throw new Failure(`${path} is a loop of symbolic links`, 'Correct it on the node.');
}

/**
 * Makes a path `wanted`, whole or not at all, and on disk when it resolves. `approve` is given the finished candidate,
 * and stops the change by throwing. Calls for one path must not overlap.
 */
export async function put(path: string, wanted: Thing, approve?: (candidate: string) => Promise<void>): Promise<void> {
  const folder = dirname(path);
  // The dot hides it from programs that read a whole folder, and validators go by the ending.
  const candidate = join(folder, `.mesh-${digestOfBytes(path).slice(0, 8)}-${basename(path).slice(-50)}`);
  try {
    // A host that was killed may have left one.
    fs.rmSync(candidate, { force: true });
    if (wanted.kind === 'link') fs.symlinkSync(wanted.target, candidate);
    if (isFile(wanted)) await write(fs.openSync(candidate, 'wx', 0o600), wanted);
    await approve?.(candidate);
    if (wanted.kind === 'absent') fs.rmSync(path, { force: true });
    else fs.renameSync(candidate, path);
  } catch (error) {
    if (codeOf(error) !== 'EBUSY' || !isFile(wanted)) throw error;
    await overwrite(path, wanted);
  } finally {
    fs.rmSync(candidate, { force: true });
  }
  await syncFolder(folder);
}

/** Files that are written together share one sync of their folder. */
export function syncFolder(path: string): Promise<void> {
  const sync =
    folderSyncs.get(path) ??
    groupCommit(async () => {
      folderSyncs.delete(path);
      const folder = await open(path, 'r').catch((error: unknown) =>
        codeOf(error) === 'ENOENT' ? undefined : Promise.reject(error),
      );
      await folder?.sync().finally(() => folder.close());
    });
  folderSyncs.set(path, sync);
  return sync();
}

export function octal(mode: number): string {
  return mode.toString(8).padStart(4, '0');
}

/** A bind mount cannot be renamed over. It grows first, so that a full disk fails early. */
async function overwrite(path: string, wanted: File): Promise<void> {
  const file = fs.openSync(path, 'r+');
  const { size } = fs.fstatSync(file);
  try {
    writeFrom(file, wanted, size);
  } catch (error) {
    fs.ftruncateSync(file, size);
    fs.closeSync(file);
    throw error;
  }
  await write(file, wanted);
}

async function write(file: number, wanted: File): Promise<void> {
  const { mode, uid = -1, gid = -1 } = wanted;
  try {
    fs.ftruncateSync(file, writeFrom(file, wanted, 0));
    // Before the mode, since a change of owner clears the set-id bits.
    if (isPrivileged()) fs.fchownSync(file, uid, gid);
    fs.fchmodSync(file, mode);
    await datasync(file);
  } finally {
    fs.closeSync(file);
  }
}

/** Writes the content from `start` on, in its place, and gives where it ended. */
function writeFrom(file: number, wanted: File, start: number): number {
  let at = start;
  for (const piece of wanted.kind === 'large' ? piecesOf(wanted.source, start) : [wanted.bytes.subarray(start)]) {
    for (let done = 0; done < piece.length;) done += fs.writeSync(file, piece, done, piece.length - done, at + done);
    at += piece.length;
  }
  return at;
}
