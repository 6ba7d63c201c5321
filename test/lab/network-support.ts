import { resource } from '../support/memory-mesh.ts';
import type { Machine } from './lab.ts';
import type { Mesh } from './mesh.ts';

export function everywhere(module: string, seat: string) {
  return resource('Assignment', module, { module, nodes: 'all', holds: [seat] });
}

/** A node's conditions, by type. */
export async function conditionsOf(mesh: Mesh, node: string) {
  const { status } = await mesh.get('node', node);
  return Object.fromEntries(status.conditions.map((condition) => [condition.type, condition]));
}

/** Runs a line in a busybox container that is started by hand. */
export function byHand(machine: Machine, network: string, line: string) {
  return machine.run([machine.runtime, 'run', '--rm', `--network=${network}`, 'busybox', 'sh', '-c', line], {
    reject: false,
  });
}

/** The ids and start times of the containers that run, but for the standing check's. */
export async function lives(machine: Machine): Promise<string[]> {
  const { stdout } =
    await machine.run(`${machine.runtime} ps --format '{{.ID}} {{.Image}}' | grep -v mesh-check | cut -d ' ' -f 1 |
    xargs -r ${machine.runtime} inspect --format '{{.Id}} {{.State.StartedAt}}'`);
  return stdout.split('\n').sort();
}
