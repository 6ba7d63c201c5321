import { existsSync, rmSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { DECLARATION_VERSION } from '../../../resources/declaration.ts';
import { Failure, messageOf } from '../../../resources/failure.ts';
import type { Rescued } from '../../protocol/link/host-calls.ts';
import { isNotRunning } from '../../protocol/rpc/control.ts';
import { silentLog } from '../../platform/log/entry.ts';
import { createLog } from '../../platform/log/log.ts';
import { bareAppliers } from '../bare.ts';
import { callHost, hostStatus } from '../client.ts';
import { eraseHost } from '../leave.ts';
import { notJoined, readMembership } from '../membership.ts';
import type { Prompter } from '../fitness.ts';
import { joinInPlace } from '../join.ts';
import { type HostPaths, pathsOf, requirePrivilege } from '../paths.ts';
import { requireNoHost, serve } from '../serve.ts';
import { HostService, isInstalled } from '../service.ts';

export { join } from '../join.ts';
export { FirstNode } from './first-node.ts';

const NOTHING = { version: DECLARATION_VERSION, mesh: '', node: '', serial: 0, shapes: [], removals: [], reserved: [] };

/** `mesh host`: runs until it is told to stop, or has left its mesh. */
export async function runHost({ token, root }: { token?: string; root?: string }, prompter: Prompter): Promise<void> {
  const paths = pathsOf(root);
  requirePrivilege(paths, 'A whole host');
  if (token !== undefined) {
    await requireNoHost(paths);
    await joinInPlace(paths, token, prompter);
    // The token is spent, and yet it does not belong in a list of processes.
    process.title = 'mesh host';
  }
  const log = createLog('host');
  process.on('unhandledRejection', (error) => log.error('unexpected failure', { cause: messageOf(error) }));
  const signalled = new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
  const { left, stop } = await serve(paths, log);
  // A service that has left waits here to be removed, since its manager would only start it again.
  const alive = setInterval(() => undefined, 2 ** 30);
  await Promise.race([left, signalled.then(stop)]);
  clearInterval(alive);
  process.exit(0);
}

/** `mesh host --leave`: takes this machine out of its mesh, with or without the control plane. */
export async function leaveHere({ root }: { root?: string }): Promise<void> {
  const paths = pathsOf(root);
  requirePrivilege(paths, 'Leaving');
  const membership = readMembership(paths);
  if (!membership && !existsSync(paths.state)) throw notJoined(paths);
  if (membership || existsSync(paths.inventory)) {
    const own = (await hostStatus(root)) ? undefined : await serve(paths, silentLog, NOTHING);
    await callHost('leave', {}, undefined, root).catch(
      async (error: unknown) => (await own?.stop(), Promise.reject(error)),
    );
    for (let waited = 0; existsSync(paths.state) && waited < 60_000; waited += 100) await pause(100);
    if (existsSync(paths.state))
      throw new Failure('The machine has left, but its host is still installed.', 'Run this command again.');
  } else {
    if (isInstalled(paths)) await (await serviceOf(paths))?.remove();
    eraseHost(paths);
  }
}

/** `mesh rescue`, on the node itself. */
export async function rescueHere(folder?: string): Promise<Rescued> {
  const paths = pathsOf(folder);
  const root = paths.root || undefined;
  if (!existsSync(paths.state)) {
    throw new Failure(
      `${root ?? 'This machine'} is not a node.`,
      'Run this on a node, or name one beside the control plane: `mesh rescue NODE`.',
    );
  }
  requirePrivilege(paths, 'Rescuing a host');
  if (!readMembership(paths)) throw notJoined(paths);
  if (typeof (await hostStatus(root)) !== 'object') {
    rmSync(paths.desired, { force: true });
    const service = isInstalled(paths) ? await serviceOf(paths) : undefined;
    if (!service)
      throw new Failure(
        'The saved declaration was discarded, and no host is running.',
        'Start it with `mesh host`.',
        1,
      );
    await service.start();
  }
  for (let waited = 0; ; waited += 200) {
    try {
      return await callHost<Rescued>('rescue', {}, undefined, root);
    } catch (error) {
      if (!isNotRunning(error) || waited > 30_000) throw error;
      await pause(200);
    }
  }
}

async function serviceOf(paths: HostPaths): Promise<HostService | undefined> {
  const { service } = (await bareAppliers(paths)).appliers;
  return service && new HostService(paths, service);
}
