import { rmdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { execa } from 'execa';
import { cleanEnvironment, run } from '../../appliers/program.ts';
import type { System } from '../../appliers/system.ts';
import { Failure } from '../../resources/failure.ts';
import { hostPaths } from '../../resources/paths.ts';
import type { Host } from './host.ts';
import { type HostPaths, spareOf } from './paths.ts';
import { selfCommand } from './self.ts';

/** Leaving is given up once nothing has been removed for this long, and nothing is being worked on. */
const STUCK = 10_000;

/** Removes all that the mesh made and restores what it replaced. Data stays. */
export async function clearMachine(host: Host): Promise<void> {
  const left = (): string[] => Object.keys(host.inventory.entries);
  try {
    await host.declareNothing();
    let progress = { count: Infinity, at: 0 };
    for (await host.engine.rest(); left().length > 0; await host.engine.rest()) {
      if (left().length < progress.count) progress = { count: left().length, at: performance.now() };
      if (performance.now() - progress.at > STUCK) throw stuck(host, left());
      await pause(200);
    }
  } catch (error) {
    host.stay();
    throw error;
  }
}

/** From here on, a host that starts has nothing to apply and nobody to dial. */
export function forgetMembership({ membership, desired, inventory }: HostPaths): void {
  for (const path of [desired, inventory, spareOf(inventory), membership, spareOf(membership)])
    rmSync(path, { force: true });
}

/** Deletes the host's state and keys. */
export function eraseHost({ root, state }: HostPaths): void {
  for (const path of [root + hostPaths.wireguardKey, root + hostPaths.tlsKey, state])
    rmSync(path, { recursive: true, force: true });
  for (const folder of [dirname(root + hostPaths.tlsKey), dirname(state)]) {
    try {
      rmdirSync(folder);
    } catch {
      // It holds data.
    }
  }
}

/** A service cannot see its own removal through, so another process does, from outside it. */
export async function uninstallFromOutside({ serviceManager }: System): Promise<void> {
  const command = selfCommand('host', '--leave');
  if (serviceManager === 'systemd') return void (await run(['systemd-run', '--quiet', '--collect', '--', ...command]));
  const options = {
    detached: true,
    cleanup: false,
    stdio: 'ignore',
    reject: false,
    env: cleanEnvironment(),
    extendEnv: false,
  } as const;
  execa(command[0]!, command.slice(1), options).unref();
}

function stuck({ engine, hostAppliers }: Host, ids: string[]): Failure {
  const causes = ids.flatMap((id) => {
    const report = engine.reports.get(id);
    return report?.state === 'waiting' ? [] : [`\n    ${id}: ${report?.message ?? 'it is still there'}`];
  });
  const message = `${hostAppliers.machine.node} has not left, since ${ids.length} of its shapes could not be removed.`;
  return new Failure(message + causes.join(''), 'Correct that on the node, and leave again.', 1);
}
