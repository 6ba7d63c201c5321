import { readFileSync } from 'node:fs';
import type { Attachment, ContainerRun, Mount, PublishedPort } from '../../resources/shapes/container.ts';
import { atLeast, type Runtime } from './runtime.ts';

/** Every option is one `--name=value` word, so that no value can pass for an option. */
export function runOptions(runtime: Runtime, spec: ContainerRun, addresses: Record<string, string>): string[] {
  const podman = runtime.name === 'podman';
  const seconds = spec.stopGracePeriod === undefined ? undefined : Math.ceil(spec.stopGracePeriod / 1000);
  // Before version 25, Docker takes one network when it creates a container.
  const networks = spec.hostNetwork ? [] : (spec.networks ?? []).slice(0, podman ? undefined : 1);
  return [
    '--pull=never',
    ...(spec.hostNetwork ? ['--network=host'] : []),
    ...networks.flatMap((network) => attach(runtime, network, addresses[network.name])),
    ...labelOptions(spec.labels ?? {}),
    ...option('mount', spec.mounts?.map(bind)),
    ...option(
      'add-host',
      Object.entries(spec.hosts ?? {}).map(([name, address]) => `${name}:${address}`),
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
    ...option('tmpfs', spec.tmpfs),
    ...option('shm-size', spec.shmSize),
    ...option('memory', spec.memory),
    ...option('cpus', spec.cpus),
    ...option('stop-timeout', seconds),
  ];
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
export function logOptions(runtime: Runtime): string[] {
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

function attach(runtime: Runtime, { name, aliases = [] }: Attachment, address: string | undefined): string[] {
  if (runtime.name === 'docker') {
    return [`--network=${name}`, ...option('ip', address), ...option('network-alias', aliases)];
  }
  const settings = [...(address ? [`ip=${address}`] : []), ...aliases.map((alias) => `alias=${alias}`)];
  return [`--network=${name}${settings.length > 0 ? `:${settings.join(',')}` : ''}`];
}

/** A line of CSV. Unlike `--volume`, it carries any path, and never makes a source that is missing. */
function bind({ source, target, readOnly }: Mount): string {
  const fields = ['type=bind', `source=${source}`, `target=${target}`, ...(readOnly ? ['readonly=true'] : [])];
  return fields.map((field) => (/[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field)).join(',');
}

/** Podman knows GPUs by their names in the Container Device Interface. */
function gpuDevices(gpus: string | undefined): string[] {
  if (gpus === undefined) return [];
  const names = /^\d+$/.test(gpus) ? Array.from({ length: Number(gpus) }, (_, index) => index) : [gpus];
  return names.map((name) => `nvidia.com/gpu=${name}`);
}

function option(name: string, values: string | number | string[] | undefined): string[] {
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
