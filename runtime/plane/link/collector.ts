import { readdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { type Request, requests } from '../../../resources/records/link.ts';
import { everyRecord } from '../state/every-record.ts';
import type { Table } from './table.ts';

const DAY = 24 * 60 * 60_000;
/** Content is stored a moment before the record that refers to it, and a host may be slow to fetch the last of it. */
const CONTENT_GRACE = DAY;
const REQUEST_GRACE = 30 * DAY;

export interface Collected {
  files: number;
  requests: number;
}

/**
 * Deletes content and old requests that no record mentions, and temporary files that a crash left. It goes by the
 * records' text, so it needs to know none of their forms. A record that cannot be read might mention anything, so
 * then nothing is deleted.
 */
export async function collect(folder: string, table: Table<Request>, now = Date.now()): Promise<Collected | undefined> {
  const old = table
    .entries()
    .filter(([, { kind, at }]) => kind !== 'leave' && kind !== 'restore' && at < now - REQUEST_GRACE);
  const blobs = await namesIn(join(folder, 'content'));
  const unmentioned = new Set([...blobs, ...old.flatMap(([, request]) => tracesOf(request))]);
  for await (const document of everyRecord(folder, (type) => type !== requests.name && type !== 'report')) {
    if (document.damaged !== undefined) return undefined;
    for (const word of JSON.stringify(document).match(/[\w-]+/g) ?? []) unmentioned.delete(word);
  }

  const collected = { files: 0, requests: 0 };
  const expire = async (path: string): Promise<void> => {
    const found = await stat(path).catch(() => undefined);
    if (!found || found.mtimeMs > now - CONTENT_GRACE) return;
    await rm(path, { force: true });
    collected.files++;
  };
  for (const name of blobs) {
    const path = join(folder, 'content', name);
    // A file's time says when it was last wanted, so its grace starts when it no longer is.
    await (unmentioned.has(name) ? expire(path) : utimes(path, new Date(now), new Date(now)));
  }
  for (const place of ['records', 'spare']) {
    for (const type of await namesIn(join(folder, place))) {
      const temporary = (await namesIn(join(folder, place, type))).filter((name) => /^\..*\.tmp$/.test(name));
      for (const name of temporary) await expire(join(folder, place, type, name));
    }
  }
  for (const [key, request] of old) {
    if (table.get(key) !== request || !tracesOf(request).every((word) => unmentioned.has(word))) continue;
    table.set(key, undefined);
    collected.requests++;
  }
  return collected;
}

/** A record that has served a request remembers its time, and one that has yet to names its subject. */
function tracesOf({ at, subject }: Request): string[] {
  return [String(at), /[\w-]+/.exec(subject)?.[0] ?? subject];
}

function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch(() => []);
}
