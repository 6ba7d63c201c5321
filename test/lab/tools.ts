import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { core, withArchive } from './bases.ts';
import { cached } from './cache.ts';

export type ToolName = keyof typeof recipes;

const recipes = {
  async pebble() {
    const unpack = 'cd /tmp && apt-get -q download pebble && dpkg-deb --extract pebble_*.deb .';
    return `${withArchive(await core(), '$work/upper', unpack)}\ncp "$root"/tmp/usr/bin/* "$out"`;
  },
  async caddy() {
    return `${fromCondaForge('$work/caddy', 'caddy>=2.11')}
      cp -L "$work/caddy/bin/caddy" "$out"`;
  },
};

/** The paths of a tool's programs on this computer. */
export async function tool(name: ToolName): Promise<string[]> {
  const folder = await cached(`tool-${name}`, await recipes[name]());
  return readdirSync(folder).map((program) => join(folder, program));
}

/** Recipe lines that install a package of conda-forge in the folder `prefix`. */
export function fromCondaForge(prefix: string, spec: string, ...options: string[]): string {
  return `
    if ! command -v micromamba; then
      echo '${spec} comes from conda-forge. Install micromamba (see its manual), and put it on PATH.'
      exit 1
    fi
    micromamba create --quiet --yes --prefix "${prefix}" --override-channels --channel conda-forge ${options.join(' ')} '${spec}'`;
}
