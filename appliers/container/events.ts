import { existsSync, watch } from 'node:fs';
import { get } from 'node:http';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { execa } from 'execa';
import { cleanEnvironment } from '../program.ts';
import { dockerEndpoint, label, type Runtime } from './runtime.ts';

export interface Listener {
  /** From now on nothing is missed. */
  opened(): void;
  happened(containerId: string, destroyed?: boolean): void;
}

/** conmon writes a file here, named for the container, as soon as its process ends. */
const PODMAN_EXITS = '/run/libpod/exits';
const EVENTS = ['die', 'destroy', 'pause', 'rename'];

/**
 * Resolves when the stream ends. The runtime's `events` command is the last resort, since it would take as much memory
 * as the host itself.
 */
export async function followEvents(runtime: Runtime, listener: Listener, signal: AbortSignal): Promise<void> {
  if (runtime.name === 'podman' && existsSync(PODMAN_EXITS)) return followExits(listener, signal);
  const endpoint = runtime.name === 'docker' ? await dockerEndpoint() : '';
  if (endpoint.startsWith('unix://')) return followSocket(endpoint.slice('unix://'.length), listener, signal);
  const filters = ['--filter=type=container', `--filter=label=${label.mesh}`];
  const child = execa(runtime.name, ['events', '--format={{json .}}', ...filters], {
    env: cleanEnvironment(),
    extendEnv: false,
    stdin: 'ignore',
    stderr: 'ignore',
    buffer: false,
    reject: false,
    cancelSignal: signal,
  });
  readEvents(child.stdout, listener);
  await child;
}

function followExits(listener: Listener, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const watcher = watch(PODMAN_EXITS, { signal }, (_event, name) => {
      if (name === 'exits') watcher.close();
      else if (name) listener.happened(name);
    });
    watcher.on('close', resolve).on('error', () => resolve());
    listener.opened();
  });
}

function followSocket(socketPath: string, listener: Listener, signal: AbortSignal): Promise<void> {
  const filters = JSON.stringify({ type: ['container'], event: EVENTS, label: [label.mesh] });
  return new Promise((resolve) => {
    get({ socketPath, path: `/events?filters=${encodeURIComponent(filters)}`, agent: false, signal }, (response) => {
      response.on('error', () => {}).on('close', resolve);
      if (response.statusCode === 200) readEvents(response, listener);
      else response.destroy();
    }).on('error', () => resolve());
  });
}

function readEvents(input: Readable, listener: Listener): void {
  listener.opened();
  createInterface({ input })
    .on('error', () => {})
    .on('line', (line) => {
      // A health check's own `exec` is no news.
      if (/"(Action|Status)":"exec/.test(line)) return;
      const id = /"ID":"([0-9a-f]{64})"/.exec(line)?.[1];
      if (id) listener.happened(id, line.includes('"Action":"destroy"'));
    });
}
