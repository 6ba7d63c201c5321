// The first release, built from this project's history, and a way to put either release on a machine.
import { join } from 'node:path';
import { execa } from 'execa';
import { cached, project, quote } from './cache.ts';

const COMMIT = '0cc4858';
const INSTALLED = '/usr/local/lib/node_modules/meshwright';

export function firstRelease(): Promise<string> {
  return cached(
    'first-release',
    `cd "$work"
    git -C ${quote(project)} archive ${COMMIT} | tar -x
    npm ci --no-audit --no-fund --ignore-scripts
    node esbuild.config.mjs
    cp -r --parents dist resources/modules package.json "$out"`,
  );
}

/** Replaces the program. What runs goes on until it is restarted. */
export async function install(machine, from = project): Promise<void> {
  const parts = ['dist', 'resources/modules', 'package.json'];
  const { stdout } = await execa('tar', ['-C', from, '--exclude=dist/packages', '-c', ...parts], {
    encoding: 'buffer',
    stripFinalNewline: false,
  });
  await machine.run(`rm -r ${join(INSTALLED, '*')} && tar -C ${INSTALLED} -x`, { input: stdout });
}
