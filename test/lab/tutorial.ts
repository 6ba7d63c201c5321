import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { project } from './cache.ts';
import type { Machine } from './machine.ts';

/**
 * Follows numbered steps of docs/tutorial.md in the store's folder, and gives what they printed. A YAML block that
 * starts with a file name is saved under it. A command must succeed, unless its comment says that it exits 1.
 */
export async function followTutorial(machine: Machine, home: string, steps: number[]): Promise<string> {
  const sections = readFileSync(join(project, 'docs/tutorial.md'), 'utf8').split(/^## /m);
  const script = steps
    .map((step) => sections.find((section) => section.startsWith(`${step}. `))!)
    .flatMap((section) => [...section.matchAll(/^```(sh|yaml)\n([^]*?)^```/gm)])
    .map(([, language, body]) => (language === 'sh' ? commandsOf(body!) : saving(body!)));
  const start = `set -ex; sudo() { "$@"; }; if [ -d ${home}/mesh ]; then cd ${home}/mesh; fi\n`;
  const inHome = script.join('').replaceAll('~/', `${home}/`);
  return (await machine.run(['sh', '-c', `exec 2>&1; ${start}${inHome}`], { timeout: 280_000 })).stdout;
}

function commandsOf(block: string): string {
  return block.replace(/^(.*?) +# exits 1.*/gm, 'code=0; $1 || code=$?; test $code = 1');
}

function saving(block: string): string {
  return `cat >${/^# (\S+\.yaml)\n/.exec(block)![1]} <<'END'\n${block}END\n`;
}
