import { createServer } from 'node:net';
import { Failure } from '../../../resources/failure.ts';
import type { Where } from '../../protocol/location.ts';
import { serveControl } from '../../protocol/rpc/control.ts';
import { type Address, cannotListen, dialable, formatAddress, parseAddress } from '../../protocol/link/address.ts';
import { logTo } from '../../platform/log/entry.ts';
import { createWriter } from '../../platform/log/log.ts';
import { serveApi } from '../api/server.ts';
import { boundYoungHeap } from '../reconcile/heap.ts';
import { controllerNames } from '../reconcile/names.ts';
import { locate } from '../store/locate.ts';
import { Child, tether } from './child.ts';
import { serveMetrics } from './metrics.ts';
import { freeze } from './freeze.ts';
import { prepareState } from './prepare.ts';
import { MISSED_PINGS } from './pulse.ts';
import { childCommand } from './self.ts';

export interface UpOptions extends Where {
  listen: string;
  singleProcess?: boolean;
  metrics: string;
  /** Seconds. */
  hungAfter: string;
}

/** Runs the control plane until a signal ends it, or a process fails in a way that no restart can mend. */
export async function up(options: UpOptions): Promise<void> {
  const { store, state } = locate(options);
  const asked = parseAddress(options.listen, '--listen');
  const hungAfter = Number(options.hungAfter);
  if (!(hungAfter >= 1 && hungAfter <= 86_400)) {
    throw new Failure(
      `--hung-after ${options.hungAfter} is not a number of seconds from 1 to 86400.`,
      'Write it as 20.',
    );
  }
  boundYoungHeap();
  const write = createWriter();
  const log = logTo(write, { process: 'supervisor' });
  // A log that nobody reads any more is no reason to stop a mesh.
  process.stderr.on('error', () => undefined);
  const release = await prepareState({ store, state }, log);
  const address = await tryListening(asked);
  const [bind, listen] = [formatAddress(address), dialable(address)];
  const prefix = await tether();

  const children: Child[] = [];
  const metrics = options.metrics === 'off' ? undefined : await serveMetrics(state, options.metrics, children);
  const control = await serveControl(state, 'supervisor', {
    ps: () => Promise.all(children.map((child) => child.stats().then(() => child.status()))),
    listen: () => listen,
    freeze: (_params, call) => freeze(children, call),
  });
  const api = await serveApi({ store, state }, log);
  const signalled = new Promise<undefined>((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => resolve(undefined));
    // Node undoes what nohup arranges, so a hang-up counts only where the log goes to the terminal.
    process.on('SIGHUP', () => process.stderr.isTTY && resolve(undefined));
  });
  for (const [name, controllers] of processes(options.singleProcess ?? false)) {
    const orders = { name, store, state, bind, listen, controllers };
    children.push(new Child({ command: [...prefix, ...childCommand(name)], orders, log, write }));
  }
  void Promise.all(children.map(({ ready }) => ready)).then(() => {
    api.keepStatus();
    log.info('control plane ready', { link: listen, store, state, metrics: metrics?.url });
  });
  const pinging = setInterval(() => children.forEach((child) => child.ping()), (hungAfter * 1000) / MISSED_PINGS);

  const failure = await Promise.race([signalled, ...children.map(({ ended }) => ended)]);
  clearInterval(pinging);
  await Promise.all(children.map((child) => child.stop()));
  metrics?.close();
  await Promise.all([api.close(), control.close()]);
  release();
  if (failure) throw failure;
  log.info('control plane stopped');
}

function processes(singleProcess: boolean): [name: string, controllers: string[]][] {
  const each = controllerNames.map((name): [string, string[]] => [name, [name]]);
  return [
    ['store', []],
    ['link', []],
    ...(singleProcess ? [['controllers', [...controllerNames]] as [string, string[]]] : each),
  ];
}

/** Finds a taken port before anything has started, and turns port 0 into one that a restarted link keeps. */
function tryListening(address: Address): Promise<Address> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy());
    server.on('error', (error) => reject(cannotListen(error, address, '--listen')));
    server.listen(address, () => {
      const { port } = server.address() as Address;
      server.close(() => resolve({ ...address, port }));
    });
  });
}
