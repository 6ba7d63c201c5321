import { posix } from 'node:path';
import { size } from '../../../resources/kinds/quantities.ts';
import { cleanPath } from '../../../resources/kinds/words.ts';
import { freeName, labelOf, type Service } from '../draft.ts';
import type { Field } from '../field.ts';
import { carryProjectPath } from './binds.ts';
import { definitionOf, type Project } from './project.ts';

export interface Mount {
  field: Field;
  type: string;
  source: string;
  target: string;
  readOnly: boolean;
}

/** They tune Docker Desktop, or say what holds anyway. */
const IDLE_OPTIONS = ['ro', 'rw', 'cached', 'delegated', 'consistent', 'nocopy', 'rprivate', 'private'];
const MACHINE_PATHS = /^\/(dev|proc|sys|run|var\/run|lib\/modules|usr|etc\/(localtime|timezone))(\/|$)|^\/$/;

export function carryMounts(project: Project, service: Service): void {
  const { draft } = project;
  const all =
    service.field
      .get('volumes')
      ?.items()
      .flatMap((field) => mountOf(project, field) ?? []) ?? [];
  const mounts = [...new Map(all.map((mount) => [mount.target, mount])).values()];
  // Anonymous volumes last: they may be there only to shield part of a bind.
  for (const mount of mounts.sort((a, b) => Number(a.source === '') - Number(b.source === ''))) {
    const { field, type, source, target, readOnly } = mount;
    const [first] = field.isMap ? (field.get('source')?.pieces() ?? []) : field.pieces();
    const inProject = typeof first === 'object' && first.name === 'PWD';
    if (type === 'tmpfs') draft.extend(service, field, 'tmpfs', [target + tmpfsOptions(field.get('tmpfs'))]);
    else if (type === 'volume') carryVolume(project, service, mount, mounts);
    else if (type !== 'bind') draft.notes.add('dropped', field.dismiss(), `there are no mounts of the type ${type}`);
    else if (source === '' || /^(~|[a-zA-Z]:[\\/])/.test(source)) {
      const name = addData(project, service, mount, source || target, posix.basename(source || target));
      const cause = `the path on the node is not known, so the empty data directory ${name} stands in`;
      draft.notes.add(source ? 'needs' : 'blocks', field, cause, inPlace(name));
    } else if (!source.startsWith('/') || inProject) carryProjectPath(project, service, mount);
    else {
      draft.extend(service, field, 'volumes', [`${posix.resolve(source)}:${target}${readOnly ? ':ro' : ''}`]);
      if (!MACHINE_PATHS.test(source) && field.origin.placeOf(field.path))
        draft.notes.add('differs', field, `${source} must exist on ${draft.destination.node}, as it is not made`);
    }
  }
  for (const field of service.field.get('tmpfs')?.items() ?? []) draft.extend(service, field, 'tmpfs', [field.text()]);
}

/** Mounts the data directory that stands for `what`, and gives its name. */
export function addData({ draft, data }: Project, service: Service, mount: Mount, what: string, stem: string): string {
  const usable = /^[a-z0-9][\w.-]{0,55}$/i.test(stem) ? stem : labelOf(stem, 'data');
  const name = data.get(what) ?? freeName(usable, (it) => [...data.values()].includes(it));
  data.set(what, name);
  if (Object.hasOwn(service.spec.data ?? {}, name)) {
    const fix = 'Give it a `hostPath`, and mount that path under `volumes`.';
    draft.notes.add('blocks', mount.field, `a container can mount the data directory ${name} only once`, fix);
  } else
    draft.extend(service, mount.field, 'data', {
      [name]: { path: mount.target, readOnly: mount.readOnly || undefined },
    });
  return name;
}

export function inPlace(name: string): string {
  return `To use a folder of the node in place, add \`data: {${name}: {hostPath: /PATH}}\` to the assignment.`;
}

function carryVolume(project: Project, service: Service, mount: Mount, mounts: Mount[]): void {
  const { draft } = project;
  const { field, source, target } = mount;
  if (source === '') {
    const mounted = Object.values((service.spec.data ?? {}) as Record<string, { path: string }>).map(
      ({ path }) => path,
    );
    const outer = mounts.find((it) => target.startsWith(`${it.target}/`) && it.source.startsWith('.'));
    const isCode = /\/(node_modules|vendor|\.?venv)$/.test(target) || (outer && !mounted.includes(outer.target));
    if (isCode) return draft.notes.add('dropped', field, `the image's own ${target} shows without a volume`);
    const name = addData(
      project,
      service,
      mount,
      `${service.name} ${target}`,
      `${service.name}-${posix.basename(target)}`,
    );
    return noteEmpty(project, field, name);
  }
  const name = addData(project, service, mount, `volume ${source}`, source);
  const volume = definitionOf(project, 'volumes', source);
  const [external, driver, options] = ['external', 'driver', 'driver_opts'].map((key) => volume?.get(key)?.dismiss());
  const called = volume?.get('name')?.text() ?? source;
  const device = options?.get('device')?.text();
  if (device?.startsWith('/') && /\bbind\b/.test(options?.get('o')?.text() ?? ''))
    draft.hostPaths[name] = { hostPath: device };
  else if (options || (driver && driver.text() !== 'local')) {
    draft.notes.add('blocks', volume!, 'no driver mounts it: mount it on the node yourself', inPlace(name));
  } else if (external?.isMap || external?.flag()) {
    const fix = inPlace(name).replace('/PATH', `/var/lib/docker/volumes/${called}/_data`);
    draft.notes.add('blocks', volume!, `the data directory ${name} would start empty`, fix);
  } else noteEmpty(project, volume ?? field, name);
}

function noteEmpty({ draft }: Project, field: Field, name: string): void {
  const fix =
    'For existing data, set its `hostPath` in the assignment. If the image does not run as root, set its `owner`.';
  draft.notes.add('differs', field, `the data directory ${name} starts empty, without the image's files or owner`, fix);
}

function mountOf({ draft }: Project, field: Field): Mount | undefined {
  let mount: Mount;
  if (field.isMap) {
    const [type = 'volume', source = '', target = ''] = ['type', 'source', 'target'].map((key) =>
      field.get(key)?.text(),
    );
    mount = { field, type, source, target, readOnly: field.get('read_only')?.flag() ?? false };
    field.get('consistency');
    field.get('volume')?.get('nocopy');
    field.get('bind')?.get('create_host_path');
    const subpath = field.get('volume')?.get('subpath');
    if (subpath)
      draft.notes.add(
        'blocks',
        subpath,
        'the whole directory is mounted',
        'Give this part a data directory of its own.',
      );
  } else {
    const parts = field.text().split(/(?<!^[a-zA-Z](?=:[\\/].*:\/)):/);
    const anonymous = parts.length === 1 || (parts.length === 2 && /^r[ow]$/.test(parts[1]!));
    const [source = '', target = '', flags = ''] = anonymous ? ['', ...parts] : parts;
    const type = anonymous || /^\w[\w.-]*$/.test(source) ? 'volume' : 'bind';
    mount = { field, type, source, target, readOnly: flags.split(',').includes('ro') };
    const lost = flags.split(',').filter((it) => it && !IDLE_OPTIONS.includes(it));
    if (lost.length > 0) draft.notes.add('dropped', field, `it is mounted without the option ${lost.join(',')}`);
  }
  const target = mount.target.startsWith('/') ? cleanPath(mount.target) : undefined;
  if (target && target !== '/') return { ...mount, target };
  draft.notes.add(
    'blocks',
    field.dismiss(),
    'it has no folder in the container to mount on',
    'Write SOURCE:/absolute/path.',
  );
  return undefined;
}

function tmpfsOptions(options: Field | undefined): string {
  const [bytes, mode] = [options?.get('size')?.text(), options?.get('mode')?.text()];
  // As in YAML, only a leading zero makes it octal.
  const octal = mode && (mode.startsWith('0') ? mode.replace(/^0o?/, '') : Number(mode).toString(8));
  const said = [bytes && `size=${size.safeParse(bytes).data ?? bytes}`, octal && `mode=${octal}`].filter(Boolean);
  return said.length > 0 ? `:${said.join(',')}` : '';
}
