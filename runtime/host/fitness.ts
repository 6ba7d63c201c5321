import { obstaclesOf } from '../../appliers/profile/obstacles.ts';
import { Failure } from '../../resources/failure.ts';
import type { HostAppliers } from './appliers.ts';

/** The person who joins a machine. */
export interface Prompter {
  tell(text: string): void;
  /** Fails unless they agree. */
  agree(warning: string): Promise<void>;
}

/** Says what cannot work on this system, and fails unless the operator wants to go on without that. */
export async function checkFitness({ system, machine, prober }: HostAppliers, prompter: Prompter): Promise<void> {
  const obstacles = machine.root ? [] : await obstaclesOf({ os: system.os, runtime: await prober.runtime() });
  const fatal = obstacles.find((obstacle) => obstacle.fatal);
  if (fatal) throw new Failure(`${fatal.message} Nothing was changed.`, fatal.fix, 1);
  for (const { message, fix } of obstacles) prompter.tell(`${message}\n  ${fix}`);
  if (obstacles.length > 0) await prompter.agree('Part of the mesh cannot work here until that is done.');
}
