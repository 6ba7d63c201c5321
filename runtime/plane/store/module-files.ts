import { readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { LIMITS, mebibytes } from '../../../resources/parse/limits.ts';
import type { FolderFile } from '../../../resources/parse/module/content.ts';
import { isLeftover, isManifest } from '../../../resources/parse/paths.ts';
import { type Problem, startOf } from '../../../resources/parse/problem.ts';
import { unreadable } from './unit.ts';

export interface ModuleListing {
  /** By path in the module's folder. */
  files: Map<string, Stats>;
  problems: Problem[];
}

/**
 * Lists the module at `absolute`, which messages call `folder`. A link that stays inside it counts as what it points
 * at. `enter` hears of each folder before it is listed.
 */
export function listModule(
  absolute: string,
  folder: string,
  enter?: (path: string, stats: Stats) => void,
): ModuleListing {
  const listing: ModuleListing = { files: new Map(), problems: [] };
  const top = realpathSync(absolute);
  let [bytes, entries] = [0, 0];
  const refuse = (path: string, message: string, fix: string): void =>
    void listing.problems.push({ ...startOf(posix.join(folder, path)), message, fix });
  const full = (): boolean => bytes > LIMITS.moduleBytes || entries > LIMITS.moduleFiles;

  function list(path: string, real: string, above: string[]): void {
    const found = readdirSync(real, { withFileTypes: true }).filter(({ name }) => !isLeftover(name));
    // Its module.yaml first, so that even a module past a limit has a name.
    for (const entry of found.sort((a, b) => Number(isManifest(b.name)) - Number(isManifest(a.name)))) {
      if (full()) return;
      entries++;
      const below = posix.join(path, entry.name);
      try {
        const target = join(real, entry.name);
        visit(below, entry.isSymbolicLink() ? realpathSync(target) : target, [...above, real]);
      } catch (error) {
        listing.problems.push(unreadable(posix.join(folder, below), error));
      }
    }
  }

  function visit(path: string, real: string, above: string[]): void {
    if (above.includes(real)) return refuse(path, 'this link leads back to a folder above it', 'Delete the link.');
    if (!real.startsWith(`${top}/`)) {
      return refuse(path, "this link leaves the module's folder", 'Copy what it points at into the module.');
    }
    const stats = statSync(real);
    if (stats.isFile()) {
      bytes += stats.size;
      if (!full()) listing.files.set(path, stats);
    } else if (!stats.isDirectory()) refuse(path, 'this is neither a file nor a folder', 'Move it out of the module.');
    else if (above.length > LIMITS.folderDepth) {
      refuse(path, `this is more than ${LIMITS.folderDepth} folders deep, the limit`, 'Move it up.');
    } else {
      enter?.(posix.join(folder, path), stats);
      list(path, real, above);
    }
  }

  list('', top, []);
  if (full()) {
    const most =
      entries > LIMITS.moduleFiles ? `${LIMITS.moduleFiles} files and folders` : mebibytes(LIMITS.moduleBytes);
    refuse(
      'module.yaml',
      `this module has more than ${most}, the limit`,
      'Put bulk in an image, a package or a hostPath.',
    );
    for (const path of listing.files.keys()) if (!isManifest(path)) listing.files.delete(path);
  }
  return listing;
}

export function readModule(absolute: string, folder: string, listing: ModuleListing): Map<string, FolderFile> {
  const files = new Map<string, FolderFile>();
  for (const [path, { mode }] of listing.files) {
    try {
      files.set(path, { bytes: readFileSync(join(absolute, path)), executable: (mode & 0o100) !== 0 });
    } catch (error) {
      listing.problems.push(unreadable(posix.join(folder, path), error));
    }
  }
  return files;
}
