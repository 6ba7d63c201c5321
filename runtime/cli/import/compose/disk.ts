import { accessSync, constants, readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { codeOf, Failure, messageOf } from '../../../../resources/failure.ts';
import type { FolderFile } from '../../../../resources/parse/module/content.ts';
import { isLeftover } from '../../../../resources/parse/paths.ts';
import { shown } from '../write.ts';

export interface Copy {
  files: Map<string, FolderFile>;
  /** What a module cannot hold: links that lead out, sockets, unreadable files and empty folders. */
  left: string[];
  /** Something in it is closed to this user. */
  unreadable?: boolean;
  /** The files that only their owner may read, which a module does not record. */
  closed: string[];
  /** The git repositories in it, which are passed over. */
  repositories: string[];
}

export function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const causes: Record<string, string> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder' };
    const cause = causes[codeOf(error) ?? ''] ?? messageOf(error);
    throw new Failure(`${shown(path)} cannot be read: ${cause}.`, 'Check its path and its permissions.');
  }
}

/** Undefined for what is not there, or cannot be looked at. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export function fileOf(path: string): FolderFile | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? { bytes: readFileSync(path), executable: (stats.mode & 0o100) !== 0 } : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined if it has more than `most` allows. */
export function copyFolder(
  folder: string,
  most: { entries: number; bytes: number },
  skips: (path: string, isFolder: boolean) => boolean,
): Copy | undefined {
  const top = realpathSync(folder);
  const copy: Copy = { files: new Map(), left: [], closed: [], repositories: [] };
  let { entries, bytes } = most;
  const visit = (path: string, above: string[]): void => {
    const stats = statOf(join(top, path));
    if (entries < 0 || bytes < 0 || (path && skips(path, stats?.isDirectory() ?? false))) return;
    const real = stats && realpathSync(join(top, path));
    if (!real || !`${real}/`.startsWith(`${top}/`) || above.includes(real) || /[\p{Cc}\\]/u.test(path))
      return void copy.left.push(path);
    entries--;
    if (!isReadable(real)) copy.unreadable = true;
    if (stats.isDirectory()) {
      const names = namesIn(real);
      if (statOf(join(real, '.git'))) copy.repositories.push(posix.join(path, '.git'));
      if (names.length === 0 && path) copy.left.push(`${path}/`);
      for (const name of names) visit(posix.join(path, name), [...above, real]);
    } else if ((bytes -= stats.size) >= 0) {
      const file = fileOf(real);
      if (file) copy.files.set(path, file);
      else copy.left.push(path);
      if (file && (stats.mode & 0o077) === 0) copy.closed.push(path);
    }
  };
  visit('', []);
  return entries < 0 || bytes < 0 ? undefined : copy;
}

export function few(names: string[]): string {
  return names.length > 4 ? `${names.slice(0, 3).join(', ')} and ${names.length - 3} more` : names.join(', ');
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => !isLeftover(name))
      .sort();
  } catch {
    return [];
  }
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
