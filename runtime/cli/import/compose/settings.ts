// The keys of a service that become one field of a container each.
import type { Service } from '../draft.ts';
import { type Field, textOf } from '../field.ts';
import { looksSecret } from '../secrecy.ts';
import type { Project } from './project.ts';

const VALUES = {
  user: 'user',
  working_dir: 'workingDir',
  shm_size: 'shmSize',
  mem_limit: 'memory',
  mem_reservation: 'memoryReservation',
  memswap_limit: 'memorySwap',
  mem_swappiness: 'memorySwappiness',
  cpus: 'cpus',
  cpu_shares: 'cpuShares',
  cpuset: 'cpuset',
  pids_limit: 'pidsLimit',
  oom_score_adj: 'oomScoreAdj',
  domainname: 'domainname',
  mac_address: 'macAddress',
  pid: 'pid',
  ipc: 'ipc',
  uts: 'uts',
  cgroup: 'cgroup',
  userns_mode: 'userns',
  runtime: 'runtime',
  platform: 'platform',
  stop_signal: 'stopSignal',
  stop_grace_period: 'stopGracePeriod',
};
/** To Compose, zero means that these are not set. */
const LIMITS = ['memory', 'memoryReservation', 'memorySwap', 'cpus', 'cpuShares', 'pidsLimit'];
const FLAGS = {
  init: 'init',
  read_only: 'readOnly',
  privileged: 'privileged',
  tty: 'tty',
  stdin_open: 'stdinOpen',
  oom_kill_disable: 'oomKillDisable',
};
const LISTS = {
  cap_add: 'capAdd',
  cap_drop: 'capDrop',
  group_add: 'groupAdd',
  security_opt: 'securityOpt',
  dns: 'dns',
  dns_search: 'dnsSearch',
  dns_opt: 'dnsOptions',
  device_cgroup_rules: 'deviceCgroupRules',
};

export function carrySettings(project: Project, service: Service): void {
  const { draft } = project;
  const each = (
    table: Record<string, string>,
    from: Field | undefined,
    carry: (field: Field, to: string) => void,
  ): void => {
    for (const [key, to] of Object.entries(table)) {
      const field = from?.get(key);
      if (field) carry(field, to);
    }
  };
  const single = (field: Field, to: string): void => {
    const none = field.text() === '' || (LIMITS.includes(to) && Number(field.text()) === 0);
    if (!none) draft.set(service, field, to, typed(field.text()));
  };
  each({ entrypoint: 'entrypoint', command: 'command' }, service.field, (field, to) => {
    const words = typeof field.value === 'string' ? field.text().trim() || [] : field.items().map((it) => it.text());
    draft.set(service, field, to, words);
    if (typeof words === 'string' && words.includes('\u00a0'))
      draft.notes.add('needs', field, 'a non-breaking space in it does not part words', 'Replace it with a plain one.');
  });
  const resources = service.field.get('deploy')?.get('resources');
  each({ memory: 'memory', cpus: 'cpus', pids: 'pidsLimit' }, resources?.get('limits'), single);
  each({ memory: 'memoryReservation' }, resources?.get('reservations'), single);
  each(VALUES, service.field, single);
  carryQuota(project, service);
  each(FLAGS, service.field, (field, to) => field.flag() && draft.set(service, field, to, true));
  each(LISTS, service.field, (field, to) => field.items().forEach((it) => draft.extend(service, it, to, [it.text()])));
  for (const { name, pieces = [], field } of service.field.get('sysctls')?.pairs() ?? [])
    draft.extend(service, field, 'sysctls', { [name]: typed(textOf(pieces)) });
  for (const [name, field] of service.field.get('ulimits')?.named() ?? []) {
    const both = field.isMap ? [field.get('soft')?.text(), field.get('hard')?.text()] : [field.text()];
    draft.extend(service, field, 'ulimits', { [name]: typed([...new Set(both)].join(':')) });
  }
  for (const field of service.field.get('devices')?.items() ?? []) {
    const parts = field.isMap
      ? ['source', 'target', 'permissions'].map((key) => field.get(key)?.text())
      : [field.text()];
    draft.extend(service, field, 'devices', [
      parts
        .filter(Boolean)
        .join(':')
        .replace(/^([^:]+):\1$/, '$1'),
    ]);
  }
  for (const field of [service.field.get('gpus'), resources?.get('reservations')?.get('devices')])
    for (const request of field?.items() ?? []) carryGpus(project, service, request);
  carryLogging(project, service);
}

/** A number where it reads as one, so that it is written without quotes. */
export function typed(text: string): string | number {
  return /^-?\d/.test(text) && String(Number(text)) === text ? Number(text) : text;
}

function carryGpus({ draft }: Project, service: Service, request: Field): void {
  if (!request.isMap) return draft.set(service, request, 'gpus', typed(request.text()));
  const driver = request.get('driver')?.text() ?? 'nvidia';
  const capabilities =
    request
      .get('capabilities')
      ?.items()
      .map((it) => it.text()) ?? [];
  if (driver !== 'nvidia')
    return draft.notes.add(
      'dropped',
      request.dismiss(),
      `the driver ${driver} is not known`,
      'List its devices under `devices`.',
    );
  const ids = request.get('device_ids')?.dismiss();
  if (ids) draft.notes.add('differs', ids, 'it gets all GPUs', 'Choose with the variable CUDA_VISIBLE_DEVICES.');
  if (capabilities.some((it) => !['gpu', 'compute', 'utility'].includes(it)))
    draft.notes.add(
      'dropped',
      request.get('capabilities')!,
      'it gets the usual ones',
      'Set NVIDIA_DRIVER_CAPABILITIES.',
    );
  const count = request.get('count')?.text() ?? 'all';
  draft.set(service, request, 'gpus', count === '-1' ? 'all' : typed(count));
}

/** A quota is a number of CPUs in other words. */
function carryQuota({ draft }: Project, service: Service): void {
  const [quota, period] = [service.field.get('cpu_quota'), service.field.get('cpu_period')];
  if (!quota || Number(quota.text()) <= 0) return;
  const cpus = Number(quota.text()) / (Number(period?.text()) || 100_000);
  draft.set(service, quota, 'cpus', Number.isNaN(cpus) ? quota.text() : Number(cpus.toFixed(4)));
}

function carryLogging({ draft }: Project, service: Service): void {
  const logging = service.field.get('logging');
  const driver = logging?.get('driver')?.text() || undefined;
  const pairs = logging?.get('options')?.pairs() ?? [];
  const options = Object.fromEntries(pairs.map(({ name, pieces = [] }) => [name, textOf(pieces)]));
  if (driver || pairs.length > 0)
    draft.set(service, logging!, 'logging', { driver, options: pairs.length > 0 ? options : undefined });
  for (const { name, field } of pairs)
    if (looksSecret(name, options[name]!)) draft.notes.add('plain', field, 'it seems to hold a secret');
}
