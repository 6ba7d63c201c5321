import { setTimeout as pause } from 'node:timers/promises';
import { detectSystem } from '../../appliers/system.ts';
import type { Declaration } from '../../resources/declaration.ts';
import { Failure, messageOf } from '../../resources/failure.ts';
import { type Call, serveControl } from '../protocol/rpc/control.ts';
import type { Log } from '../platform/log/entry.ts';
import { conceal } from '../platform/log/redact.ts';
import { hostStatus, type HostStatus } from './client.ts';
import { Host } from './host.ts';
import { makeHome, nodeKeys } from './keys.ts';
import { clearMachine, eraseHost, forgetMembership, uninstallFromOutside } from './leave.ts';
import { notJoined, readMembership, saveMembership } from './membership.ts';
import { linkMethods } from './methods.ts';
import type { HostPaths } from './paths.ts';
import { isInstalled } from './service.ts';

/** Time for the answer to `leave` to reach whoever asked. */
const FAREWELL = 500;

export interface Serving {
  host: Host;
  /** Resolves once the machine has left its mesh, and nothing of the host remains. */
  left: Promise<void>;
  stop(): Promise<void>;
}

/** Starts the host of a machine. One that has never joined applies `bundle`, and one that has never looks at it. */
export async function serve(paths: HostPaths, log: Log, bundle?: Declaration): Promise<Serving> {
  await requireNoHost(paths);
  const membership = readMembership(paths);
  if (!membership && !bundle) throw notJoined(paths);
  makeHome(paths);
  const note = (error: unknown): void => log.warn('cannot save a spare of the identity', { cause: messageOf(error) });
  if (membership) conceal(membership.secret);
  if (membership) await saveMembership(paths, membership).catch(note);
  const [system, keys] = await Promise.all([detectSystem(paths.root), nodeKeys(paths)]);

  let markLeft = (): void => undefined;
  const left = new Promise<void>((resolve) => (markLeft = resolve));
  let leaving: Promise<object> | undefined;
  const depart = async (): Promise<void> => {
    await pause(FAREWELL);
    await stop();
    forgetMembership(paths);
    log.info('left the mesh');
    if (isInstalled(paths)) return uninstallFromOutside(system);
    eraseHost(paths);
    markLeft();
  };
  const leave = (): Promise<object> =>
    (leaving ??= clearMachine(host).then(
      () => (void depart(), {}),
      (error: unknown) => ((leaving = undefined), Promise.reject(error)),
    ));

  const host = new Host({ paths, system, keys, log, membership, bundle, methods: (it) => linkMethods(it, leave) });
  const { rescue, sweep } = linkMethods(host, leave);
  const { node } = host.hostAppliers.machine;
  const control = await serveControl(paths.state, 'host', {
    status: (): HostStatus => ({
      linked: false,
      ...host.link?.status,
      node,
      pid: process.pid,
      token: membership?.token,
    }),
    call: (params: unknown, call: Call) => host.link?.call('call', params, call) ?? Promise.reject(notJoined(paths)),
    account: () => host.account(),
    rescue: rescue!,
    sweep: sweep!,
    leave,
  });
  const stop = async (): Promise<void> => {
    await host.stop();
    await control.close();
  };
  log.info('host started', { node, root: paths.root || undefined });
  await host.start();
  return { host, left, stop };
}

export async function requireNoHost(paths: HostPaths): Promise<void> {
  const running = await hostStatus(paths.root || undefined);
  if (!running) return;
  const which = running === 'hung' ? '' : `, as process ${running.pid}`;
  throw new Failure(
    `A host is already running on ${paths.state}${which}.`,
    'There is one host to a machine. End that one first.',
  );
}
