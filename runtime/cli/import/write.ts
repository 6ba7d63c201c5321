import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { Failure, messageOf } from '../../../resources/failure.ts';
import type { FolderFile } from '../../../resources/parse/module/content.ts';
import { loadStoreTools } from '../../plane/main.ts';
import type { Draft } from './draft.ts';
import type { Files } from './render.ts';

/** Refuses files that would not make a valid store by themselves, before any is written. */
export async function check({ destination: { node } }: Draft, files: Files): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'mesh-import-'));
  try {
    const resource = `apiVersion: mesh/v1\nkind: Node\nmetadata: {name: "${node}"}\n`;
    writeFileSync(join(folder, 'node.yaml'), resource);
    for (const [path, file] of files) if (!path.startsWith('nodes/')) create(join(folder, path), file);
    const { problems } = await (await loadStoreTools()).validateStore(folder);
    if (problems.length === 0) return;
    const causes = problems.slice(0, 10).map(({ file, message }) => `\n  ${file}: ${message}`);
    throw new Failure(`Nothing was written, as the result would not be valid:${causes.join('')}`, problems[0]!.fix, 1);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** What `write` makes: the module's folder, and each file outside it. */
export function unitsOf(files: Files): string[] {
  return [...new Set([...files.keys()].map((path) => /^modules\/[^/]+/.exec(path)?.[0] ?? path))];
}

/** All or nothing, and over nothing. A running mesh ignores the dot-folder, and so sees the module appear whole. */
export function write(folder: string, files: Files): void {
  requireRoom(folder, files);
  const staging = join(folder, `.import-${randomBytes(6).toString('hex')}`);
  const made: string[] = [];
  try {
    for (const [path, file] of files) create(join(staging, path), file);
    for (const unit of unitsOf(files)) {
      mkdirSync(dirname(join(folder, unit)), { recursive: true });
      renameSync(join(staging, unit), join(folder, unit));
      made.push(unit);
    }
  } catch (error) {
    remove(folder, made);
    throw new Failure(
      `Nothing was written to ${folder}: ${messageOf(error)}.`,
      'Make it writable, or choose another --out.',
    );
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

/** The store may have changed while a question was open. */
export function requireRoom(folder: string, files: Files): void {
  const taken = unitsOf(files).find((unit) => existsSync(join(folder, unit)));
  if (taken) throw new Failure(`${join(folder, taken)} has appeared meanwhile. Nothing was written.`, 'Try again.', 1);
}

export function remove(folder: string, units: string[]): void {
  for (const unit of [...units].reverse()) rmSync(join(folder, unit), { recursive: true, force: true });
}

export function listing(folder: string, files: Files): string {
  return unitsOf(files)
    .map((unit) => `  ${shown(join(folder, unit))}${unit.startsWith('modules/') ? '/' : ''}\n`)
    .join('');
}

/** From the current folder, where it lies below that. */
export function shown(path: string): string {
  const near = relative('.', path);
  return near.startsWith('..') ? path : near || '.';
}

function create(path: string, { bytes, executable }: FolderFile): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, bytes, { flag: 'wx', mode: executable ? 0o777 : 0o666, flush: path.endsWith('.yaml') });
}
