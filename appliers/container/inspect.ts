import { posix } from 'node:path';
import { run } from '../program.ts';
import { imageId } from './image.ts';
import { type Runtime, unreachable } from './runtime.ts';

/** What both runtimes say of a container, in one form. Times are milliseconds since the epoch. */
export interface Container {
  id: string;
  name: string;
  labels: Record<string, string>;
  /** `down` stays down until somebody starts it. `passing` is on its way to another state. */
  status: 'running' | 'paused' | 'restarting' | 'down' | 'passing';
  /** It is down because it was told to stop, or never started. */
  stopped: boolean;
  /** It is down, and one of its runs ended at `finishedAt`. Podman notes no end for a run that a power cut ended. */
  ended: boolean;
  /** The id of its image. */
  image: string;
  pid: number;
  restarts: number;
  exitCode: number;
  outOfMemory: boolean;
  createdAt: number;
  startedAt: number;
  finishedAt: number;
  /** By network. An address is empty while it does not run. */
  addresses: Record<string, string>;
  ports: { port: number; protocol: string }[];
  /** The anonymous ones. */
  volumes: { name: string; path: string; target: string }[];
}

interface Inspected {
  Id: string;
  Name: string;
  Image: string;
  Created: string;
  RestartCount: number;
  Config: { Labels: Record<string, string> | null };
  State: {
    Status: string;
    Pid: number;
    ExitCode: number;
    OOMKilled: boolean;
    StoppedByUser?: boolean;
    StartedAt: string;
    FinishedAt: string;
  };
  HostConfig: { PortBindings: Record<string, { HostPort: string }[] | null> | null };
  Mounts?: { Type: string; Name?: string; Source: string; Destination: string }[] | null;
  NetworkSettings: { Networks?: Record<string, { IPAddress: string }> | null };
}

/** By name, those of the given names or ids that exist. */
export async function inspectContainers(runtime: Runtime, names: string[]): Promise<Map<string, Container>> {
  const inspected = await inspect<Inspected>(runtime, 'container', names);
  return new Map(inspected.map((raw) => containerOf(runtime, raw)).map((found) => [found.name, found]));
}

/** Stopped ones too. `ps` joins labels with commas, so only its ids are used. */
export async function listContainers(runtime: Runtime, filters: string[]): Promise<Container[]> {
  return [...(await inspectContainers(runtime, await containerIds(runtime, filters))).values()];
}

export async function containerIds(runtime: Runtime, filters: string[]): Promise<string[]> {
  const ran = await run([runtime.name, 'ps', '--all', '--quiet', ...filters.map((filter) => `--filter=${filter}`)]);
  if (ran.code !== 0) throw unreachable(runtime, ran);
  return ran.stdout.split('\n').filter(Boolean);
}

/** The exit code is the same for "missing" and for "daemon down", so only the words tell them apart. */
export async function inspect<T>(
  runtime: Runtime,
  type: 'container' | 'network' | 'image',
  names: string[],
): Promise<T[]> {
  if (names.length === 0) return [];
  const ran = await run([runtime.name, type, 'inspect', '--', ...names]);
  const errors = ran.stderr.split('\n').filter((line) => line.trim() && !/^warn|level=warn/i.test(line));
  if (ran.code !== 0 && (errors.length === 0 || !errors.every((line) => ABSENT.test(line)))) {
    throw unreachable(runtime, ran);
  }
  return (JSON.parse(ran.stdout.trim() || '[]') as T[] | null) ?? [];
}

export const ABSENT = /no such (container|network|image|object)|network (\S+ )?not found|image not known|^exit status/i;

const statuses: Record<string, Container['status']> = {
  running: 'running',
  paused: 'paused',
  restarting: 'restarting',
  removing: 'passing',
  stopping: 'passing',
};

function containerOf(runtime: Runtime, raw: Inspected): Container {
  const { State: state } = raw;
  const status = statuses[state.Status] ?? 'down';
  const networks = Object.entries(raw.NetworkSettings.Networks ?? {});
  const ended = state.Status === 'exited' || state.Status === 'stopped';
  return {
    id: raw.Id,
    name: raw.Name.replace(/^\//, ''),
    labels: raw.Config.Labels ?? {},
    status,
    // Docker says `restarting` between two lives. Podman says `exited`, as it does after `podman stop`.
    stopped: status === 'down' && (runtime.name === 'docker' || !ended || state.StoppedByUser === true),
    ended: ended && Date.parse(state.FinishedAt) > 0,
    image: imageId(raw.Image),
    pid: state.Pid,
    restarts: raw.RestartCount,
    exitCode: state.ExitCode,
    outOfMemory: state.OOMKilled,
    createdAt: Date.parse(raw.Created),
    startedAt: Date.parse(state.StartedAt),
    finishedAt: Date.parse(state.FinishedAt),
    addresses: Object.fromEntries(networks.map(([name, network]) => [name, network.IPAddress])),
    ports: Object.entries(raw.HostConfig.PortBindings ?? {}).flatMap(([inner, bindings]) =>
      (bindings ?? []).map(({ HostPort }) => ({ port: Number(HostPort), protocol: inner.split('/')[1] ?? 'tcp' })),
    ),
    volumes: (raw.Mounts ?? []).flatMap(({ Type, Name = '', Source, Destination }) =>
      Type === 'volume' && /^[0-9a-f]{64}$/.test(Name)
        ? [{ name: Name, path: Source, target: posix.resolve('/', Destination) }]
        : [],
    ),
  };
}
