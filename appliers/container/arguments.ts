import { readFileSync } from 'node:fs';
import type {
  Attachment,
  ContainerOptions,
  ContainerRun,
  Mount,
  PublishedPort,
} from '../../resources/shapes/container.ts';
import { isOwnPath, selinuxMode } from '../selinux.ts';
import { Setback } from '../setback.ts';
import { layoutOf, subnetOf } from './addresses.ts';
import { enforceable } from './cgroups.ts';
import { atLeast, type Runtime } from './runtime.ts';

/** The fields that `runOptions` spells out, or that are used to pull the image and to create the container. */
type Spelled =
  | ('image' | 'auth' | 'platform' | 'command' | 'entrypoint' | 'env' | 'labels' | 'logging' | 'mounts' | 'tmpfs')
  | ('networks' | 'hostNetwork' | 'macAddress' | 'hosts' | 'hostname' | 'user' | 'workingDir' | 'init' | 'readOnly')
  | ('devices' | 'gpus' | 'capAdd' | 'capDrop' | 'privileged' | 'securityOpt' | 'groupAdd' | 'sysctls' | 'ulimits')
  | ('shmSize' | 'memory' | 'cpus' | 'stopSignal' | 'stopGracePeriod');

/** What both runtimes call each other field. A new one does not compile until it is here. */
const FLAGS: Record<Exclude<keyof ContainerRun, Spelled>, string> = {
  dns: 'dns',
  dnsSearch: 'dns-search',
  dnsOptions: 'dns-option',
  domainname: 'domainname',
  pidsLimit: 'pids-limit',
  memorySwap: 'memory-swap',
  memoryReservation: 'memory-reservation',
  memorySwappiness: 'memory-swappiness',
  cpuShares: 'cpu-shares',
  cpuset: 'cpuset-cpus',
  oomScoreAdj: 'oom-score-adj',
  oomKillDisable: 'oom-kill-disable',
  tty: 'tty',
  stdinOpen: 'interactive',
  pid: 'pid',
  ipc: 'ipc',
  uts: 'uts',
  cgroup: 'cgroupns',
  userns: 'userns',
  runtime: 'runtime',
  deviceCgroupRules: 'device-cgroup-rule',
};

/** Every option is one `--name=value` word, so that no value can pass for an option. */
export function runOptions(runtime: Runtime, spec: ContainerRun, addresses: Record<string, string>): string[] {
  const podman = runtime.name === 'podman';
  const seconds = spec.stopGracePeriod === undefined ? undefined : Math.ceil(spec.stopGracePeriod / 1000);
  // Before version 25, Docker takes one network when it creates a container.
  const networks = spec.hostNetwork ? [] : (spec.networks ?? []).slice(0, podman ? undefined : 1);
  return enforceable(runtime.unenforced, [
    '--pull=never',
    ...(spec.hostNetwork ? ['--network=host'] : []),
    ...networks.flatMap((network, at) =>
      attach(runtime, network, addresses[network.name], at === 0 ? spec.macAddress : undefined),
    ),
    // The host runs the checks, on Podman too, where nothing would without systemd.
    '--no-healthcheck',
    ...labelOptions(spec.labels ?? {}),
    ...mountOptions(runtime, spec.mounts ?? [], selinuxMode() !== undefined),
    ...option(
      'add-host',
      Object.entries(spec.hosts ?? {}).map(
        ([name, address]) => `${name}:${hostAddress(runtime, address, spec, addresses)}`,
      ),
    ),
    ...(podman && atLeast(runtime, 5, 4) ? ['--hosts-file=none'] : []),
    ...option('user', spec.user),
    ...option('workdir', spec.workingDir),
    ...(spec.init ? ['--init'] : []),
    ...option(
      'device',
      spec.devices?.map(({ source, target, permissions = 'rwm' }) => `${source}:${target}:${permissions}`),
    ),
    ...(podman ? option('device', gpuDevices(spec.gpus)) : option('gpus', spec.gpus)),
    ...option('cap-add', spec.capAdd),
    ...option('cap-drop', spec.capDrop),
    ...option('hostname', spec.hostname),
    ...(spec.privileged ? ['--privileged'] : []),
    ...option('security-opt', spec.securityOpt),
    ...option('group-add', spec.groupAdd),
    ...option('sysctl', pairs(spec.sysctls)),
    ...option('ulimit', pairs(spec.ulimits)),
    ...option('stop-signal', spec.stopSignal),
    ...(spec.readOnly ? ['--read-only'] : []),
    ...option('tmpfs', podman ? spec.tmpfs?.map((it) => hiding(it, spec.mounts)) : spec.tmpfs),
    ...option('shm-size', spec.shmSize),
    ...option('memory', spec.memory),
    ...option('cpus', spec.cpus),
    ...option('stop-timeout', seconds),
    ...Object.entries(FLAGS).flatMap(([field, flag]) => option(flag, spec[field as keyof typeof FLAGS])),
  ]);
}

/** Call it before anything is stopped. */
export function checkSupport(runtime: Runtime, { domainname }: ContainerRun): void {
  if (runtime.name !== 'podman' || domainname === undefined) return;
  const fix = 'Remove `domainname`, or write the full name under `hostname`.';
  throw new Setback({ state: 'refused', reason: 'NotSupported', message: 'Podman cannot set a `domainname`', fix });
}

/** What follows the options. Both runtimes take one word of an entrypoint, and the rest leads the command. */
export function imageAndCommand(image: string, { entrypoint, command = [] }: ContainerRun): string[] {
  if (!entrypoint) return ['--', image, ...command];
  const [program = '', ...rest] = entrypoint;
  return [`--entrypoint=${program}`, '--', image, ...rest, ...command];
}

export function labelOptions(labels: Record<string, string>): string[] {
  return Object.entries(labels).map(([name, value]) => `--label=${name}=${value}`);
}

export function portOptions(ports: PublishedPort[] = []): string[] {
  return ports.map(({ address, port, containerPort, protocol }) => {
    const on = !address ? '' : address.includes(':') ? `[${address}]:` : `${address}:`;
    return `--publish=${on}${port}:${containerPort}/${protocol}`;
  });
}

/** Both runtimes keep a log for ever by default. What the operator chose for Docker stands. */
export function logOptions(runtime: Runtime, { driver, options }: ContainerOptions['logging'] = {}): string[] {
  if (driver || options) return [...option('log-driver', driver), ...option('log-opt', pairs(options))];
  if (runtime.name === 'podman') return ['--log-opt=max-size=30m'];
  return choseLogging() ? [] : ['--log-driver=json-file', '--log-opt=max-size=10m', '--log-opt=max-file=3'];
}

/** The arguments that attach a created Docker container to each network after its first. */
export function connections(
  runtime: Runtime,
  name: string,
  spec: ContainerRun,
  addresses: Record<string, string>,
): string[][] {
  if (runtime.name === 'podman' || spec.hostNetwork) return [];
  return (spec.networks ?? []).slice(1).map((network) => {
    const options = [...option('ip', addresses[network.name]), ...option('alias', network.aliases)];
    return ['network', 'connect', ...options, '--', network.name, name];
  });
}

function attach(runtime: Runtime, { name, aliases = [] }: Attachment, address?: string, mac?: string): string[] {
  if (runtime.name === 'docker') {
    return [
      `--network=${name}`,
      ...option('ip', address),
      ...option('mac-address', mac),
      ...option('network-alias', aliases),
    ];
  }
  const hardware = mac ?? (address && macOf(address));
  const settings = [
    ...(address ? [`ip=${address}`] : []),
    ...(hardware ? [`mac=${hardware}`] : []),
    ...aliases.map((alias) => `alias=${alias}`),
  ];
  return [`--network=${name}${settings.length > 0 ? `:${settings.join(',')}` : ''}`];
}

/**
 * Podman draws a new hardware address at each start, and neighbours go on sending to the old one until their ARP entry
 * has expired. So an address always has the same, as under Docker.
 */
function macOf(address: string): string {
  return ['02', '42', ...address.split('.').map((byte) => Number(byte).toString(16).padStart(2, '0'))].join(':');
}

/** Podman knows `host-gateway` only from 5.3, and the machine is the gateway of each of our networks. */
function hostAddress(runtime: Runtime, address: string, spec: ContainerRun, addresses: Record<string, string>): string {
  const [own] = Object.values(addresses);
  if (address !== 'host-gateway' || runtime.name !== 'podman' || !own) return address;
  return layoutOf(spec.networks?.[0]?.subnet ?? subnetOf(own)).gateway;
}

/**
 * Unlike `--volume`, `--mount` carries any path and never makes a source that is missing, but Docker's cannot relabel.
 * Under SELinux, our own folders get the label that all containers share: two use one during a rollout or a migration.
 */
export function mountOptions(runtime: Runtime, mounts: Mount[], underSelinux: boolean): string[] {
  return mounts.map(({ source, target, readOnly, selinux, propagation }) => {
    const shared = underSelinux && isOwnPath(source);
    const label = selinux ?? (shared && runtime.name === 'docker' && !(source + target).includes(':') && 'z');
    if (label) return `--volume=${source}:${target}:${[readOnly && 'ro', label, propagation].filter(Boolean).join()}`;
    const more = [
      ...(readOnly ? ['readonly=true'] : []),
      ...(propagation ? [`bind-propagation=${propagation}`] : []),
      ...(shared && runtime.name === 'podman' ? ['relabel=shared'] : []),
    ];
    return `--mount=${csv(['type=bind', `source=${source}`, `target=${target}`, ...more])}`;
  });
}

export function csv(fields: string[]): string {
  return fields.map((field) => (/[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field)).join(',');
}

/** Podman fills a tmpfs from the image, and Docker does not. One below mounted files is there to hide the image's. */
function hiding(tmpfs: string, mounts: Mount[] = []): string {
  const hides = tmpfs !== '/run' && mounts.some(({ target }) => target.startsWith(`${tmpfs}/`));
  return hides ? `${tmpfs}:notmpcopyup` : tmpfs;
}

/** Podman knows GPUs by their names in the Container Device Interface. */
function gpuDevices(gpus: string | undefined): string[] {
  if (gpus === undefined) return [];
  const names = /^\d+$/.test(gpus) ? Array.from({ length: Number(gpus) }, (_, index) => index) : [gpus];
  return names.map((name) => `nvidia.com/gpu=${name}`);
}

function option(name: string, values: string | number | boolean | string[] | undefined): string[] {
  return [values ?? []].flat().map((value) => `--${name}=${value}`);
}

function choseLogging(): boolean {
  try {
    return /"log-(driver|opts)"/.test(readFileSync('/etc/docker/daemon.json', 'utf8'));
  } catch {
    return false;
  }
}

function pairs(values: Record<string, string> = {}): string[] {
  return Object.entries(values).map(([name, value]) => `${name}=${value}`);
}
