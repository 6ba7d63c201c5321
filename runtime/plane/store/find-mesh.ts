import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../../resources/failure.ts';
import { decode } from '../../../resources/parse/decode.ts';
import { guessResources } from '../../../resources/parse/guess.ts';
import { LIMITS } from '../../../resources/parse/limits.ts';
import { isIgnored, isManifest, isResourceFile } from '../../../resources/parse/paths.ts';

export interface FoundMesh {
  file: string;
  /** Undefined where the text has none that can be read. */
  name: string | undefined;
  key: string | undefined;
}

/** A command run in some large folder that is no store must still answer. */
const MOST_FOLDERS = 5000;

/** Finds a store's Mesh by its text, so that it needs no parser and works while the file is broken. */
export function findMesh(store: string): FoundMesh | undefined {
  const folders = [store];
  for (const folder of folders) {
    const entries = unlessUnreadable(() => readdirSync(folder, { withFileTypes: true })) ?? [];
    if (entries.some(({ name }) => isManifest(name))) continue;
    const likely = (name: string): number => (/^mesh\./i.test(name) ? 0 : 1);
    for (const entry of entries
      .filter(({ name }) => !isIgnored(name))
      .sort((a, b) => likely(a.name) - likely(b.name))) {
      const path = join(folder, entry.name);
      const found = isResourceFile(entry.name) ? meshIn(path) : undefined;
      if (found) return found;
      if (!entry.isFile() && folders.length < MOST_FOLDERS) folders.push(path);
    }
  }
  return undefined;
}

function meshIn(file: string): FoundMesh | undefined {
  const stats = unlessUnreadable(() => statSync(file));
  const bytes =
    stats?.isFile() && stats.size <= LIMITS.fileBytes ? unlessUnreadable(() => readFileSync(file)) : undefined;
  const decoded = bytes && decode(file, bytes);
  const text = typeof decoded === 'string' ? decoded : (bytes?.toString('latin1') ?? '');
  const isMesh = (code: string): boolean => /\bkind["']?\s*:\s*["']?Mesh\b/i.test(code) && code.includes('mesh/v');
  const document = isMesh(text)
    ? text
        .replace(/(^|\s)#.*/g, '')
        .split(/^---(?=\s)/m)
        .find(isMesh)
    : undefined;
  if (!document) return undefined;
  const name = guessResources(document).find(({ kind }) => kind === 'Mesh')?.name;
  return { file, name, key: /\bage1[a-z0-9]{58}\b/.exec(document)?.[0] };
}

function unlessUnreadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (!codeOf(error)) throw error;
    return undefined;
  }
}
