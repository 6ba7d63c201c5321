import { stat, statfs } from 'node:fs/promises';
import { get } from 'node:http';
import { setTimeout as pause } from 'node:timers/promises';
import { dockerEndpoint, label } from '../../appliers/container/runtime.ts';
import { textOrNone } from '../../appliers/profile/proc.ts';
import { run } from '../../appliers/program.ts';
import { complaint } from '../../appliers/setback.ts';
import { equal } from '../../resources/digest.ts';
import { codeOf, messageOf } from '../../resources/failure.ts';
import { hostPaths } from '../../resources/paths.ts';
import type { Vitals } from '../../resources/profile.ts';
import type { Declared } from '../../resources/shapes/shape.ts';

/** Milliseconds. A hang shows after one wait and two timeouts at most, and a restart of the runtime is over before. */
const TIMING = { every: 10_000, timeout: 7000, again: 1000, grace: 12_000 };
/** A disk is full with less than this left, or a hundredth of a small one. It is well again with twice as much. */
const LAST_BYTES = 8 * 2 ** 20;

export interface Watched {
  root: string;
  runtime(): 'docker' | 'podman' | undefined;
  shapes(): Declared[];
  changed(before: Vitals | undefined): void;
}

/** Watches what every shape relies on and none of them reads back: that the runtime answers, and that disks have room. */
export class VitalsWatch {
  /** Absent while all is well. */
  found?: Vitals;
  readonly #watched: Watched;
  readonly #stopping = new AbortController();
  #endpoint?: string;

  constructor(watched: Watched) {
    this.#watched = watched;
  }

  /** Each on its own, since a look at a network disk can hang too. */
  start(): void {
    void this.#repeat(() => this.#lookAtDisks());
    let since: number | undefined;
    void this.#repeat(async () => {
      const began = performance.now();
      const cause = await this.#askRuntime();
      since = cause === undefined ? undefined : (since ?? began);
      const lasted = performance.now() - (since ?? Infinity);
      if (cause === undefined) this.#note({ runtime: undefined });
      else if (lasted >= TIMING.grace && !this.found?.runtime)
        this.#note({ runtime: { since: Math.round(Date.now() - lasted), cause } });
      return cause === undefined;
    });
  }

  stop(): void {
    this.#stopping.abort();
  }

  async #repeat(look: () => Promise<boolean>): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const { every, again } = TIMING;
      // On the beat of the health checks, since waking costs more than looking does.
      const wait = (await look()) ? Math.ceil(every * 1.05 - ((performance.now() + every * 0.05) % every)) : again;
      await pause(wait, undefined, { signal, ref: false }).catch(() => undefined);
    }
  }

  #note(news: Vitals): void {
    const [before, after] = [this.found, { ...this.found, ...news }];
    this.found = after.runtime || after.fullDisks ? after : undefined;
    if (!equal(before, this.found) && !this.#stopping.signal.aborted) this.#watched.changed(before);
  }

  async #askRuntime(): Promise<string | undefined> {
    const name = this.#watched.runtime();
    if (!name || !this.#watched.shapes().some(({ type }) => type === 'container')) return undefined;
    const { timeout } = TIMING;
    const endpoint = name === 'docker' ? (this.#endpoint ??= await dockerEndpoint()) : '';
    if (endpoint.startsWith('unix://')) return askDocker(endpoint.slice('unix://'.length), timeout);
    const ran = await run([name, 'ps', '--quiet', `--filter=label=${label.mesh}`], { timeout });
    return ran.code === 0 ? undefined : complaint(ran, 1);
  }

  async #lookAtDisks(): Promise<boolean> {
    const byDevice = new Map<number, string>();
    const fullDisks: string[] = [];
    for (const path of this.#paths()) {
      const device = (await stat(path).catch(() => undefined))?.dev;
      if (device === undefined || byDevice.has(device)) continue;
      byDevice.set(device, path);
      if (await isFull(path, this.found?.fullDisks?.includes(path) ? 2 : 1)) fullDisks.push(path);
    }
    this.#note({ fullDisks: fullDisks.length > 0 ? fullDisks : undefined });
    return fullDisks.length === 0;
  }

  #paths(): string[] {
    const { root } = this.#watched;
    const own = [hostPaths.state, hostPaths.dataOf('').slice(0, -1), '/etc'].map((path) => root + path);
    const runtime = this.#watched.runtime();
    if (!runtime) return own;
    const moved = /"data-root"\s*:\s*"([^"\\]+)"/.exec(textOrNone('/etc/docker/daemon.json'))?.[1];
    const mounts = this.#watched.shapes().flatMap((shape) => (shape.type === 'container' && shape.mounts) || []);
    const data = mounts.flatMap(({ data: isData, source }) => (isData ? [source] : []));
    return [...own, runtime === 'docker' ? (moved ?? '/var/lib/docker') : '/var/lib/containers', ...data];
  }
}

async function isFull(path: string, margin: number): Promise<boolean> {
  const disk = await statfs(path).catch(() => undefined);
  if (!disk || disk.blocks === 0) return false;
  const least = margin * Math.min(LAST_BYTES, (disk.blocks * disk.bsize) / 100);
  // Btrfs, for one, does not count its inodes.
  return disk.bavail * disk.bsize < least || (disk.files > 0 && disk.ffree === 0);
}

/** Docker answers `/_ping` by itself, but for its version it asks containerd too. */
function askDocker(socketPath: string, timeout: number): Promise<string | undefined> {
  return new Promise((resolve) => {
    const failed = (error: Error): void => {
      const down = ['ENOENT', 'ECONNREFUSED'].includes(codeOf(error) ?? '');
      resolve(down ? 'it is not running' : messageOf(error));
    };
    const request = get({ socketPath, path: '/version', agent: false, timeout }, (response) => {
      response.on('error', failed).resume();
      resolve(response.statusCode === 200 ? undefined : `it answers with the status ${response.statusCode}`);
    });
    request.on('error', failed).on('timeout', () => request.destroy(new Error('it or containerd hangs')));
  });
}
