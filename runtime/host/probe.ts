import type { Machine } from '../../appliers/applier.ts';
import { commandBelow } from '../../appliers/portable/spawn.ts';
import { lastLines, run } from '../../appliers/program.ts';

/** Runs a trial's probe. Gives what is wrong, or nothing. */
export async function probe(machine: Machine, command: string[], timeout: number): Promise<string | undefined> {
  const env = { MESH_ROOT: machine.root, MESH_NODE: machine.node };
  const { code, stdout, stderr, timedOut } = await run(commandBelow(machine.root, command), {
    timeout: Math.ceil(timeout),
    env,
  });
  if (code === 0) return undefined;
  return timedOut ? 'it timed out' : (lastLines(`${stdout}\n${stderr}`).at(-1) ?? `it exited with ${code}`);
}
