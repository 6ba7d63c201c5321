import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Failure } from '../../resources/failure.ts';
import { carried } from './carried.ts';
import { pack, type Payload, PAYLOAD_LINE, unpack } from './payload.ts';

/** The one file never runs the demo, and never makes an executable out of Node. */
const LEFT_OUT = ['demo.cjs', 'postject.cjs'];

/** A file of this very program, by its path in the npm package. */
export function productFile(path: string): Buffer {
  const payload = carried()?.payload;
  const bytes = payload ? payload.read(path)?.bytes : readFileSync(join(productFolder(), path));
  if (!bytes) throw damaged();
  return Buffer.from(bytes);
}

/** The npm package or the checkout. This code runs from dist/ once it is bundled, and from its source otherwise. */
export function productFolder(): string {
  const folder = ['..', '../..']
    .map((path) => fileURLToPath(new URL(path, import.meta.url)))
    .find((path) => existsSync(join(path, 'dist/cli.cjs')));
  if (!folder) throw damaged();
  return folder;
}

export function productPayload(): Payload {
  const own = carried()?.payload;
  if (own) return own;
  const folder = productFolder();
  const list = (below: string, recursive: boolean): string[] =>
    readdirSync(join(folder, below), { recursive, encoding: 'utf8' })
      .filter((name) => !LEFT_OUT.includes(name))
      .map((name) => `${below}/${name}`);
  const files = [...list('dist', false), ...list('resources/modules', true)].flatMap((path) => {
    const stats = statSync(join(folder, path));
    return stats.isFile()
      ? [[path, { bytes: productFile(path), executable: (stats.mode & 0o100) !== 0 }] as const]
      : [];
  });
  return unpack(pack(new Map(files)));
}

export function launcherOf(payload: Payload): string {
  return payload.read('dist/executable.cjs')!.bytes.toString();
}

/** The product as one file for any machine that has Node. */
export function portableScript(payload = productPayload()): string {
  return `#!/usr/bin/env node\n${launcherOf(payload)}${PAYLOAD_LINE}${payload.bytes.toString('base64')}\n`;
}

function damaged(): Failure {
  return new Failure('Files are missing from this installation.', 'Install Meshwright again.');
}
