// Says in Compose's words what a container was started with, so that one conversion serves both imports.
import { posix } from 'node:path';
import { equal } from '../../../../resources/digest.ts';
import { labelOf } from '../draft.ts';
import type { Config, HostConfig, Inspected } from './inspected.ts';

type Fields = Record<string, unknown>;

const AS_THEY_ARE = {
  init: 'Init',
  read_only: 'ReadonlyRootfs',
  privileged: 'Privileged',
  cap_add: 'CapAdd',
  cap_drop: 'CapDrop',
  group_add: 'GroupAdd',
  extra_hosts: 'ExtraHosts',
  dns: 'Dns',
  dns_search: 'DnsSearch',
  dns_opt: 'DnsOptions',
  external_links: 'Links',
  pid: 'PidMode',
  uts: 'UTSMode',
  ipc: 'IpcMode',
  userns_mode: 'UsernsMode',
  runtime: 'Runtime',
  cpuset: 'CpusetCpus',
  cpu_shares: 'CpuShares',
  mem_reservation: 'MemoryReservation',
  oom_score_adj: 'OomScoreAdj',
  oom_kill_disable: 'OomKillDisable',
  pids_limit: 'PidsLimit',
  device_cgroup_rules: 'DeviceCgroupRules',
  storage_opt: 'StorageOpt',
};
/** What the runtimes report where nothing was asked for. */
const UNASKED: unknown[] = ['private', 'shareable', 'runc', 'oci', 2048];

export function asCompose(name: string, inspected: Inspected): Fields {
  const { container, image } = inspected;
  const { Config: config, HostConfig: host } = container;
  const base = image?.Config ?? {};
  const own = <Key extends keyof Config>(key: Key, usual?: unknown): Config[Key] | undefined =>
    config[key] && config[key] !== (base[key] || usual) ? config[key] : undefined;
  const newEntrypoint = !equal(words(config.Entrypoint), words(base.Entrypoint));
  const mode = /^(host|none|container:.*)$/.test(host.NetworkMode ?? '') ? host.NetworkMode : undefined;
  const { volumes, mounts } = mountsOf(inspected);
  const labels = Object.entries(config.Labels ?? {}).filter(([key, value]) => base.Labels?.[key] !== value);
  const networks = mode ? [] : networksOf(name, inspected);
  const service = {
    image: imageOf(inspected),
    command: newEntrypoint || !equal(words(config.Cmd), words(base.Cmd)) ? words(config.Cmd) : undefined,
    environment: environmentOf(config, base),
    user: own('User'),
    working_dir: own('WorkingDir', '/'),
    hostname: mode || container.Id.startsWith(config.Hostname ?? '') ? undefined : config.Hostname,
    stop_signal:
      ['15', 'SIGTERM'].includes(String(config.StopSignal)) && !base.StopSignal ? undefined : own('StopSignal'),
    stop_grace_period: config.StopTimeout && config.StopTimeout !== 10 ? `${config.StopTimeout}s` : undefined,
    healthcheck: equal(config.Healthcheck ?? null, base.Healthcheck ?? null) ? undefined : healthOf(config),
    network_mode: mode,
    ports: portsOf(inspected),
    volumes: mounts,
    tty: config.Tty,
    stdin_open: config.OpenStdin,
    labels: Object.fromEntries(labels.filter(([key]) => !/^(com\.docker|io\.podman|PODMAN)/.test(key))),
    logging: ['json-file', 'journald', 'k8s-file', 'local', undefined].includes(host.LogConfig?.Type)
      ? undefined
      : { driver: host.LogConfig!.Type, options: host.LogConfig!.Config },
    domainname: config.Domainname,
    networks: Object.fromEntries(networks.map(([network, aliases]) => [network, { aliases }])),
    ...limitsOf(host, config.CreateCommand),
    ...Object.fromEntries(
      Object.entries(AS_THEY_ARE).map(([key, from]) => [key, UNASKED.includes(host[from]) ? 0 : host[from]]),
    ),
  };
  const said = Object.entries(service).filter(([, it]) => it && (typeof it !== 'object' || Object.keys(it).length > 0));
  const entrypoint = newEntrypoint ? words(config.Entrypoint) : undefined;
  const external = Object.fromEntries(networks.map(([network]) => [network, { external: true }]));
  return { services: { [name]: { ...Object.fromEntries(said), entrypoint } }, volumes, networks: external };
}

/** Its tag, unless that has since moved to another image. */
export function imageOf({ container, image }: Inspected): string {
  const named = container.Config.Image ?? '';
  if (named.includes('@sha256:') || image?.RepoTags?.some((tag) => shortImage(tag) === shortImage(named))) return named;
  const pulled = image?.RepoDigests?.find((digest) => !digest.startsWith('localhost/'));
  return pulled ?? `sha256:${container.Image.replace(/^sha256:/, '')}`;
}

export function shortImage(tag: string): string {
  return tag.replace(/^docker\.io\/(library\/)?/, '').replace(/:latest$/, '');
}

/** Those that somebody made, each with the other names that the container has there. */
function networksOf(name: string, { container }: Inspected): [string, string[]][] {
  const all = Object.entries(container.NetworkSettings.Networks ?? {});
  return all
    .filter(([network]) => !/^(bridge|podman|host|none)$/.test(network))
    .map(([network, joined]) => {
      const names = [container.Name.replace(/^\//, ''), ...(joined?.Aliases ?? [])];
      return [network, names.filter((it) => it !== name && !container.Id.startsWith(it))];
    });
}

function environmentOf({ Env, Hostname, CreateCommand }: Config, base: Config): string[] {
  const asked = (entry: string): boolean => CreateCommand?.some((word) => word.endsWith(entry)) ?? true;
  const isPodmans = (entry: string): boolean =>
    /^(container=podman$|TERM=xterm$|HOME=|PATH=\/usr\/local\/sbin:)/.test(entry) || entry === `HOSTNAME=${Hostname}`;
  const own = (Env ?? []).filter((entry) => entry.includes('=') && !base.Env?.includes(entry));
  return own.filter((entry) => asked(entry) || !isPodmans(entry)).sort();
}

function mountsOf({ container }: Inspected): { volumes: Fields; mounts: Fields[] } {
  const volumes: Fields = {};
  const sorted = [...(container.Mounts ?? [])].sort((a, b) => (a.Destination < b.Destination ? -1 : 1));
  const mounts = sorted.map(
    ({ Type: type, Name = '', Source, Destination: target, RW, Mode, Propagation, SubPath }) => {
      const asked = container.HostConfig.Mounts?.find(({ Target }) => Target === target);
      if (type === 'tmpfs')
        return { type, target, tmpfs: { size: asked?.TmpfsOptions?.SizeBytes, mode: asked?.TmpfsOptions?.Mode } };
      const propagation = /shared|slave/.test(Propagation ?? '') ? Propagation : undefined;
      const bind = { propagation, selinux: Mode?.split(',').find((it) => /^z$/i.test(it)) };
      if (type !== 'volume') return { type, source: Source, target, read_only: !RW, bind };
      const subpath = asked?.VolumeOptions?.Subpath ?? SubPath ?? '';
      const source = /^[0-9a-f]{64}$/.test(Name) || Object.hasOwn(volumes, Name) ? labelOf(target, 'data') : Name;
      volumes[source] = { driver_opts: { o: 'bind', device: posix.join(Source, subpath) } };
      return { type, source, target, read_only: !RW };
    },
  );
  return { volumes, mounts };
}

/** What it has now, where it runs: the runtime may have picked the port. */
function portsOf({ container }: Inspected): Fields[] {
  const published = (bindings: object | null | undefined): boolean => Object.values(bindings ?? {}).some(Boolean);
  const { Ports } = container.NetworkSettings;
  return Object.entries((published(Ports) ? Ports : container.HostConfig.PortBindings) ?? {}).flatMap(
    ([inner, all]) => {
      const [target, protocol] = inner.split('/');
      return (all ?? []).map(({ HostIp, HostPort }) => ({ target, protocol, published: HostPort, host_ip: HostIp }));
    },
  );
}

function limitsOf(host: HostConfig, command: string[] | undefined): Fields {
  // Podman reports limits that nobody asked for, and no sysctls. Its command line has both.
  const asked = (option: string): string[] =>
    (command ?? []).flatMap((word, at) =>
      word === option ? [command![at + 1]!] : word.startsWith(`${option}=`) ? [word.slice(option.length + 1)] : [],
    );
  const reported = (host.Ulimits ?? []).map(({ Name, Soft, Hard }) => `${Name}=${Soft}:${Hard}`);
  const [gpus] = host.DeviceRequests ?? [];
  const cpus = host.NanoCpus ? host.NanoCpus / 1e9 : Math.max(host.CpuQuota ?? 0, 0) / (host.CpuPeriod || 100_000);
  return {
    mem_limit: sizeOf(host.Memory),
    // Twice the memory is what a runtime gives unasked.
    memswap_limit: host.MemorySwap === 2 * (host.Memory ?? 0) || !host.Memory ? undefined : sizeOf(host.MemorySwap),
    shm_size: [2 ** 26, 65_536_000].includes(host.ShmSize ?? 0) ? undefined : sizeOf(host.ShmSize),
    cpus: Number(cpus.toFixed(4)),
    ulimits: Object.fromEntries((command ? asked('--ulimit') : reported).map((limit) => limit.split('='))),
    sysctls: command ? asked('--sysctl') : host.Sysctls,
    security_opt: host.SecurityOpt?.filter(
      (option) => !(host.Privileged && /^(label=disable|unmask=all)$/.test(option)),
    ),
    tmpfs: Object.entries(host.Tmpfs ?? {}).map(([path, options]) => {
      const kept = options.split(',').filter((it) => !['', 'rprivate', 'tmpcopyup'].includes(it));
      return kept.length > 0 ? `${path}:${kept.join(',')}` : path;
    }),
    devices: host.Devices?.map((it) => ({
      source: it.PathOnHost,
      target: it.PathInContainer,
      permissions: it.CgroupPermissions,
    })),
    gpus: gpus && [{ count: gpus.Count || undefined, device_ids: gpus.DeviceIDs ?? undefined }],
  };
}

function healthOf({ Healthcheck: check }: Config): Fields | undefined {
  const time = (nanoseconds = 0): string =>
    nanoseconds % 1e9 === 0 ? `${nanoseconds / 1e9}s` : `${nanoseconds / 1e6}ms`;
  if (!check?.Test) return undefined;
  const { Test: test, Interval, Timeout, StartPeriod, Retries: retries } = check;
  return { test, interval: time(Interval), timeout: time(Timeout), start_period: time(StartPeriod), retries };
}

function sizeOf(bytes: number | undefined): string | number | undefined {
  return bytes && bytes % 2 ** 20 === 0 ? `${bytes / 2 ** 20}Mi` : bytes;
}

/** Podman 4 gives an entrypoint as one string. */
function words(value: Config['Cmd']): string[] {
  return (typeof value === 'string' ? value.split(' ') : (value ?? [])).filter(
    (word, _at, all) => word || all.length > 1,
  );
}
