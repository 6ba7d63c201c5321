import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { project } from './cache.ts';

/** Runs `npm run package`, and gives a way to find each of its files by the end of its name. */
export async function release(): Promise<(ending: string) => string> {
  const folder = mkdtempSync(join(tmpdir(), 'meshwright-release-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  await execa('npm', ['run', '--silent', 'package', '--', '--out', folder], { cwd: project });
  return (ending) =>
    join(
      folder,
      readdirSync(folder).find((name) => name.endsWith(ending))!,
    );
}

/** The line to paste, out of what `mesh token create` says. */
export function lineIn({ stderr }: { stderr: string }): string {
  return /^sh -c .*/m.exec(stderr)![0];
}
