// The keys of a service that become one field of a container each.
import type { Service } from '../draft.ts';
import { type Field, textOf } from '../field.ts';
import type { Project } from './project.ts';

const VALUES = {
  user: 'user',
  working_dir: 'workingDir',
  shm_size: 'shmSize',
  mem_limit: 'memory',
  cpus: 'cpus',
  stop_signal: 'stopSignal',
  stop_grace_period: 'stopGracePeriod',
};
const FLAGS = { init: 'init', read_only: 'readOnly', privileged: 'privileged' };
const LISTS = { cap_add: 'capAdd', cap_drop: 'capDrop', group_add: 'groupAdd', security_opt: 'securityOpt' };
const ARCHITECTURES: Record<string, string> = { amd64: 'x86_64', x86_64: 'x86_64', arm64: 'aarch64' };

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
    const none = field.text() === '' || (['memory', 'cpus'].includes(to) && Number(field.text()) === 0);
    if (!none) draft.set(service, field, to, typed(field.text()));
  };
  each({ entrypoint: 'entrypoint', command: 'command' }, service.field, (field, to) => {
    const words = typeof field.value === 'string' ? field.text().trim() || [] : field.items().map((it) => it.text());
    draft.set(service, field, to, words);
    if (typeof words === 'string' && words.includes('\u00a0'))
      draft.notes.add('needs', field, 'a non-breaking space in it does not part words', 'Replace it with a plain one.');
  });
  each(VALUES, service.field, single);
  const resources = service.field.get('deploy')?.get('resources');
  each({ memory: 'memory', cpus: 'cpus' }, resources?.get('limits'), single);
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
  notePolicies(project, service);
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

function notePolicies({ draft }: Project, { field }: Service): void {
  const restart = field.get('restart');
  if (restart && !['always', 'unless-stopped'].includes(restart.text())) {
    const fix = 'If it is meant to end, make it a job or a migration.';
    draft.notes.add('differs', restart, 'it is started again whenever it ends', fix);
  }
  for (const count of [field.get('scale'), field.get('deploy')?.get('replicas')]) {
    if (count && count.text() !== '1')
      draft.notes.add('differs', count, 'a node runs exactly one', 'For more, assign the module to several nodes.');
  }
  const platform = field.get('platform');
  const arch = ARCHITECTURES[/^linux\/(\w+)/.exec(platform?.text() ?? '')?.[1] ?? ''];
  if (arch && [...draft.arch].every((it) => it === arch)) draft.arch.add(arch);
  else if (platform) draft.notes.add('dropped', platform, "the image for the node's own platform is run");
}
