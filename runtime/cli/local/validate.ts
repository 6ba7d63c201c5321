import { isAbsolute, join, relative } from 'node:path';
import { Failure } from '../../../resources/failure.ts';
import { formatProblem } from '../../../resources/parse/problem.ts';
import { loadStoreTools } from '../../plane/main.ts';
import type { Where } from '../command.ts';

export async function validate(dir: string | undefined, options: Where & { output?: string }): Promise<void> {
  const { store, resources: count, problems } = await (await loadStoreTools()).validateFolder(dir, options);
  if (count === 0 && problems.length === 0) {
    throw new Failure(
      `There is no resource in ${store}.`,
      'Name the store, as in `mesh validate DIR`, or start one with `mesh init`.',
      1,
    );
  }
  const json = options.output === 'json';
  if (json)
    process.stdout.write(`${JSON.stringify({ valid: problems.length === 0, resources: count, problems }, null, 2)}\n`);
  else if (problems.length === 0) process.stdout.write(`${counted(count, 'resource')}, no problems.\n`);
  else {
    process.stdout.write(
      problems.map((problem) => `${formatProblem({ ...problem, file: fromHere(store, problem.file) })}\n`).join(''),
    );
    process.stderr.write(`${counted(problems.length, 'problem')} in ${store}.\n`);
  }
  if (problems.length > 0) process.exitCode = 1;
}

/** A path that a terminal or an editor can open, where the store is below the current folder. */
function fromHere(store: string, file: string): string {
  const path = relative('.', join(store, file));
  return file.startsWith('<') || path.startsWith('..') || isAbsolute(path) ? file : path || '.';
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
