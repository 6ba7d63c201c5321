// How the copies of an id's data are named and described.
import { hostPaths } from './paths.ts';
import type { Copy, AppIdentity } from './records/identity.ts';

const MINUTE = 60_000;
const AGES: [unit: string, length: number][] = [
  ['days', 1440 * MINUTE],
  ['hours', 60 * MINUTE],
  ['minutes', MINUTE],
];

/** How often a node's copy has been given up for a new one. */
export function roundOf(appIdentity: AppIdentity | undefined, node: string): number | undefined {
  return appIdentity?.rounds && Object.hasOwn(appIdentity.rounds, node) ? appIdentity.rounds[node] : undefined;
}

export function copyOn(appIdentity: AppIdentity | undefined, node: string): Copy | undefined {
  return appIdentity?.copies && Object.hasOwn(appIdentity.copies, node) ? appIdentity.copies[node] : undefined;
}

/** The identity of a node's copy, which its host writes beside it. */
export function copyName(appIdentity: AppIdentity, node: string): string {
  return `${node}/${appIdentity.epoch}/${roundOf(appIdentity, node) ?? 0}`;
}

/** Those that nothing uses, by node. */
export function leftCopies(appIdentity: AppIdentity | undefined): [node: string, copy: Copy][] {
  return Object.entries(appIdentity?.copies ?? {}).filter(([, { left }]) => left);
}

/** Whether any of it is in the id's own folder, which is all that a purge deletes. */
export function isOurs(id: string, { paths }: Copy): boolean {
  return paths.length === 0 || paths.some((path) => path.startsWith(`${hostPaths.dataOf(id)}/`));
}

/** The subject of a request to purge one copy. */
export function copySubject(id: string, node: string): string {
  return `${id}.${node}`;
}

export function foldersOf(id: string, { paths }: Copy): string {
  return paths.length > 0 ? paths.join(', ') : hostPaths.dataOf(id);
}

/** Of a copy that was left behind, as far as they are known: "12.5 MiB, last used 3 days ago". */
export function sizeAndAge({ left }: { left?: { bytes?: number; usedAt?: number } }, now: number): string {
  const size = left?.bytes === undefined ? 'size unknown' : sizeOf(left.bytes);
  return left?.usedAt === undefined ? size : `${size}, last used ${ageOf(now - left.usedAt)} ago`;
}

/** When `sizeAndAge` next reads differently. */
export function agesAt({ left }: Copy, now: number): number | undefined {
  if (left?.usedAt === undefined) return undefined;
  const age = now - left.usedAt;
  const [, length] = unitOf(age) ?? AGES.at(-1)!;
  return now + length - (age % length);
}

function unitOf(age: number): (typeof AGES)[number] | undefined {
  return AGES.find(([, length]) => age >= 2 * length);
}

function ageOf(age: number): string {
  const unit = unitOf(age);
  return unit ? `${Math.floor(age / unit[1])} ${unit[0]}` : 'less than 2 minutes';
}

function sizeOf(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}
