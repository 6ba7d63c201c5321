import { createInterface } from 'node:readline/promises';
import { obstaclesOf } from '../../appliers/profile/obstacles.ts';
import { Failure } from '../../resources/failure.ts';
import type { HostAppliers } from './appliers.ts';

/** Says what cannot work on this system, and fails unless the operator wants to go on without that. */
export async function checkFitness({ system, machine, prober }: HostAppliers, yes: boolean): Promise<void> {
  const obstacles = machine.root ? [] : await obstaclesOf({ os: system.os, runtime: await prober.runtime() });
  const fatal = obstacles.find((obstacle) => obstacle.fatal);
  if (fatal) throw new Failure(`${fatal.message} Nothing was changed.`, fatal.fix, 1);
  for (const { message, fix } of obstacles) process.stderr.write(`${message}\n  ${fix}\n`);
  if (obstacles.length > 0 && !yes) await agree('Part of the mesh cannot work here until that is done.');
}

/** Asks on a terminal. Without one, it fails and names --yes. */
export async function agree(warning: string): Promise<void> {
  if (!process.stdin.isTTY)
    throw new Failure(`${warning} Nothing was changed.`, 'To agree to that, join again with --yes.', 1);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${warning} Join? [y/N] `).catch(() => ''), closed]);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim()))
    throw new Failure('Not joined. Nothing was changed.', 'The token can still be used.', 1);
}
