import type { Stats } from 'node:fs';
import type { Digest } from '../../../resources/digest.ts';
import { codeOf, messageOf } from '../../../resources/failure.ts';
import type { FolderFile } from '../../../resources/parse/module/content.ts';
import { parseModuleFolder } from '../../../resources/parse/module/folder.ts';
import { type Problem, startOf } from '../../../resources/parse/problem.ts';
import { parseResourceFile } from '../../../resources/parse/resource-file.ts';
import type { Reading } from '../../../resources/parse/resource.ts';

/** What is read as one: a resource file, a module's folder, or a folder that cannot be listed. */
export interface Unit extends Reading {
  /** Relative to the store. */
  path: string;
  /** A module's files, until they are in the state. */
  blobs?: Map<Digest, Uint8Array>;
}

/** A unit as it came off the disk. */
export type UnitSource = { path: string } & (
  { bytes: Uint8Array } | { files: Map<string, FolderFile>; problems: Problem[] } | { problem: Problem }
);

export function parseUnit(source: UnitSource): Unit {
  const { path } = source;
  if ('problem' in source) return failedUnit(path, source.problem);
  if ('bytes' in source) return { path, ...parseResourceFile(path, source.bytes) };
  const { files, problems } = source;
  return { path, ...parseModuleFolder({ folder: path, files, builtIn: false, problems }) };
}

/** Within this time of a change, a file system may give a second change the same timestamp. */
const TICK = 2000;

/** Equal stamps mean that a file need not be read again. One that changed just now has none. */
export function stampOf({ ino, size, mode, mtimeMs, ctimeMs }: Stats): string | undefined {
  return Math.abs(Date.now() - ctimeMs) < TICK ? undefined : `${ino} ${size} ${mode} ${mtimeMs} ${ctimeMs}`;
}

export function failedUnit(path: string, problem: Problem): Unit {
  return { path, resources: [], problems: [{ ...problem, resources: [] }] };
}

const CAUSES: Record<string, [cause: string, fix: string]> = {
  EACCES: ['permission is denied', 'Let the user who runs `mesh` read it.'],
  ENOENT: ['it is a link to nothing', 'Point the link at something, or delete it.'],
  ELOOP: ['it is a link that leads back to itself', 'Delete the link.'],
};

export function unreadable(file: string, error: unknown): Problem {
  const [cause, fix] = CAUSES[codeOf(error) ?? ''] ?? [messageOf(error), 'Repair it, or move it out of the store.'];
  return { ...startOf(file), message: `this cannot be read: ${cause}`, fix };
}
