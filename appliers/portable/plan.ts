// What a file shape asks of a path, worked out without changing anything.
import { equal } from '../../resources/digest.ts';
import { Failure } from '../../resources/failure.ts';
import { isBuiltin } from '../../resources/shapes/builtin.ts';
import type { FileShape } from '../../resources/shapes/shape.ts';
import { type Content, plainText } from '../../resources/shapes/text.ts';
import type { Machine } from '../applier.ts';
import { builtinText } from '../builtin/content.ts';
import { type Ids, ownerIds } from './accounts.ts';
import { withBlock, withoutBlock } from './block.ts';
import { ABSENT, digestOfContent, followLinks, statOnly, isFile, look, type Thing } from './disk.ts';
import { type Keys, openKeys, parseKeys, withKeys } from './json-keys.ts';
import type { Original, Part } from './originals.ts';

export interface Plan {
  /** Where it is on disk: below the root, and for a shared file at the end of any links. */
  path: string;
  found: Thing;
  wanted: Thing;
  /** What a shared file's original must record before the change. */
  part?: Part;
}

export function isShared({ form }: FileShape): boolean {
  return form === 'block' || form === 'json';
}

export function placeOf(machine: Machine, shape: FileShape): string {
  const path = machine.root + shape.path;
  return isShared(shape) ? followLinks(machine.root, path) : path;
}

export async function planOf(machine: Machine, shape: FileShape, part?: Part): Promise<Plan> {
  const path = placeOf(machine, shape);
  if (shape.form === 'link') {
    const target = shape.target.startsWith('/') ? machine.root + shape.target : shape.target;
    return { path, found: statOnly(path), wanted: { kind: 'link', target } };
  }
  const ids = await ownerIds(shape.owner);
  const mode = shape.mode === undefined ? undefined : parseInt(shape.mode, 8);
  if (shape.form === 'whole') {
    const content = isBuiltin(shape.content) ? builtinText(shape.content, machine.family) : shape.content;
    return wholePlan(machine, content, path, { mode: mode ?? 0o644, ...ids });
  }
  const block = shape.form === 'block' ? Buffer.from(await machine.bytes(shape.content)).toString('latin1') : '';
  const found = look(path);
  const access = part?.access ?? ((shape.mode ?? shape.owner) === undefined ? undefined : true);
  if (shape.form === 'block') {
    const rest = part?.marker === shape.marker ? found : without(found, shape.path, part ?? {});
    const text = withBlock(textOf(rest, 'latin1'), latin(shape.marker), block);
    return {
      path,
      found,
      wanted: edited(found, Buffer.from(text, 'latin1'), mode, ids),
      part: { marker: shape.marker, access },
    };
  }
  const theirs = parseKeys(textOf(found), shape.path);
  const keys = { ...part?.keys };
  for (const key of Object.keys(shape.keys)) keys[key] ??= Object.hasOwn(theirs, key) ? [theirs[key]] : [];
  const ours = Object.fromEntries(Object.entries(shape.keys).map(([key, value]) => [key, openKeys(value)]));
  const text = withKeys(textOf(found), shape.path, { ...earlierValues(keys), ...ours });
  return { path, found, wanted: edited(found, Buffer.from(text), mode, ids), part: { keys, access } };
}

/** A shared file once a part has left it. After the last it is the original again, unless others changed it. */
export function withoutPart(found: Thing, path: string, id: string, { thing: original, parts = {} }: Original): Thing {
  const part = parts[id] ?? {};
  const rest = without(found, path, part);
  if (rest.kind !== 'file') return rest;
  const others = Object.keys(parts).filter((other) => other !== id);
  const restoresAccess = part.access && original.kind === 'file' && !others.some((other) => parts[other]?.access);
  const left = restoresAccess ? { ...original, bytes: rest.bytes } : rest;
  if (others.length > 0) return left;
  const [now, before] = [textOf(left), textOf(original)];
  const untouched = part.keys
    ? equal(parseKeys(now, path), parseKeys(before, path))
    : now === before || now === `${before}\n`;
  if (!untouched) return left;
  return original.kind === 'file' ? { ...left, bytes: original.bytes } : ABSENT;
}

export function textOf(thing: Thing, encoding: 'utf8' | 'latin1' = 'utf8'): string {
  return thing.kind === 'file' ? thing.bytes.toString(encoding) : '';
}

/** A file that is right needs no fetch, so it stays right with no link and no cache. */
async function wholePlan(
  machine: Machine,
  content: Content,
  path: string,
  { mode, uid, gid }: Ids & { mode: number },
): Promise<Plan> {
  const found = statOnly(path);
  if (typeof content === 'string' || !('blob' in content)) {
    return { path, found, wanted: { kind: 'file', bytes: Buffer.from(plainText(content)), mode, uid, gid } };
  }
  if (isFile(found) && digestOfContent(found) === content.blob)
    return { path, found, wanted: { ...found, mode, uid, gid } };
  const cached = statOnly(await machine.cached(content.blob));
  if (!isFile(cached) || digestOfContent(cached) !== content.blob)
    throw new Failure('its content was changed as soon as it was fetched');
  return { path, found: statOnly(path), wanted: { ...cached, mode, uid, gid } };
}

function without(found: Thing, path: string, { marker, keys }: Part): Thing {
  if (found.kind !== 'file') return found;
  if (keys) return { ...found, bytes: Buffer.from(withKeys(textOf(found), path, earlierValues(keys))) };
  return marker === undefined
    ? found
    : { ...found, bytes: Buffer.from(withoutBlock(textOf(found, 'latin1'), latin(marker)), 'latin1') };
}

function earlierValues(keys: Record<string, unknown[]>): Keys {
  return Object.fromEntries(Object.entries(keys).map(([key, [value]]) => [key, value]));
}

function edited(found: Thing, bytes: Buffer, mode: number | undefined, { uid, gid }: Ids): Thing {
  const before = found.kind === 'file' ? found : undefined;
  return { kind: 'file', bytes, mode: mode ?? before?.mode ?? 0o644, uid: uid ?? before?.uid, gid: gid ?? before?.gid };
}

/** Blocks are edited a byte to a character, so that lines in any encoding survive. */
function latin(text: string): string {
  return Buffer.from(text).toString('latin1');
}
