import { createHash } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';

export const home = process.env.MESH_LAB_HOME ?? '/var/tmp/meshwright-lab';
export const project = join(import.meta.dirname, '../..');

/**
 * The folder that the shell script `recipe` fills as `$out`, built once for each text of the recipe. Parallel runs wait
 * for one builder, and a build that dies leaves nothing that looks finished. `$work` is scratch space.
 */
export async function cached(name: string, recipe: string): Promise<string> {
  const folder = join(home, 'cache', `${name}-${digest(recipe)}`);
  if (existsSync(folder)) return folder;
  mkdirSync(join(home, 'cache'), { recursive: true });
  // The recipe's mounts end with its namespace, before anything is deleted.
  const build = `
    [ -d "$1" ] && exit
    export out=$1.new work=$1.work
    rm -rf "$out" "$work" && mkdir "$out" "$work"
    unshare --mount bash -euo pipefail -c "$2"
    rm -rf "$work" && mv "$out" "$1"`;
  const result = await execa('flock', [`${folder}.lock`, 'bash', '-ec', build, 'build', folder, recipe], {
    stdin: 'ignore',
    all: true,
    reject: false,
    env: { DEBIAN_FRONTEND: 'noninteractive', LC_ALL: 'C' },
  });
  if (result.failed) throw new Error(`The lab could not build ${name}:\n${result.all?.slice(-3000)}`);
  return folder;
}

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}

export function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
