import { posix, resolve } from 'node:path';
import { size } from '../../../../resources/schema/quantities.ts';
import { cleanPath } from '../../../../resources/schema/words.ts';
import { freeName, labelOf, type Service } from '../draft.ts';
import type { Field } from '../field.ts';
import { carryProjectPath } from './binds.ts';
import { definitionOf, type Project, serviceCalled } from './project.ts';

export interface Mount {
  field: Field;
  type: string;
  source: string;
  target: string;
  readOnly: boolean;
  selinux?: string;
  propagation?: string;
  noCopy?: boolean;
  /** Compose makes the folder if it is missing. */
  creates?: boolean;
  /** Of the data directory that stands for it. */
  owner?: string;
  /** The service that it was written in, which an anonymous volume belongs to. */
  home: string;
}

/** They tune Docker Desktop, or say what holds anyway. */
const IDLE_OPTIONS = ['ro', 'rw', 'cached', 'delegated', 'consistent', 'rprivate', 'private'];
const PROPAGATION = /^r?(shared|slave)$/;
const MACHINE_PATHS = /^\/(dev|proc|sys|run|var\/run|lib\/modules|usr|etc\/(localtime|timezone))(\/|$)|^\/$/;

/** Those that it inherits and its own, with the last one for each target. */
export function mountsOf(project: Project, service: Service, trail: Service[] = []): Mount[] {
  const { notes } = project.draft;
  const inherited = (service.field.get('volumes_from')?.items() ?? []).flatMap((field) => {
    const [, name = '', access] = /^(.*?)(?::(r[ow]))?$/s.exec(field.text())!;
    const other = serviceCalled(project, name);
    if (!other || [...trail, service].includes(other)) {
      notes.add('blocks', field, `${name} is no other service of the project`, 'Import the two together.');
      return [];
    }
    project.draft.extend(service, field, 'dependsOn', [other.name]);
    const fix = `Name such a path under \`data\` in ${other.name} and in ${service.name}.`;
    notes.add('differs', field, `a volume that only the image of ${other.name} declares is not shared`, fix);
    const mounts = mountsOf(project, other, [...trail, service]).filter(({ type }) => type !== 'tmpfs');
    return mounts.map((it) => ({ ...it, readOnly: it.readOnly || access === 'ro' }));
  });
  const own = (service.field.get('volumes')?.items() ?? []).flatMap((it) => readMount(project, service, it) ?? []);
  return [...new Map([...inherited, ...own].map((mount) => [mount.target, mount])).values()];
}

export function carryMounts(project: Project, service: Service): void {
  const { draft } = project;
  const mounts = project.mounts.get(service)!;
  // Anonymous volumes last: they may be there only to shield part of a bind.
  for (const mount of mounts.toSorted((a, b) => Number(a.source === '') - Number(b.source === ''))) {
    const { field, type, source, target } = mount;
    if (type === 'tmpfs') continue;
    else if (type === 'volume') carryVolume(project, service, mount);
    else if (type !== 'bind') draft.notes.add('dropped', field.dismiss(), `there are no mounts of the type ${type}`);
    else if (projectPathOf(mount)) carryProjectPath(project, service, mount);
    else if (source.startsWith('/')) carryMachinePath(project, service, mount);
    else {
      const name = addData(project, service, mount, source || target, posix.basename(source || target));
      const cause = `the path on the node is not known, so the empty data directory ${name} stands in`;
      draft.notes.add(source ? 'needs' : 'blocks', field, cause, inPlace(name));
    }
  }
}

export function carryTmpfs({ draft, mounts }: Project, service: Service): void {
  for (const { field, target } of mounts.get(service)!.filter(({ type }) => type === 'tmpfs'))
    draft.extend(service, field, 'tmpfs', [target + tmpfsOptions(field.get('tmpfs'))]);
  for (const field of service.field.get('tmpfs')?.items() ?? []) draft.extend(service, field, 'tmpfs', [field.text()]);
}

/** Where it lies on this computer, if it is a bind of something in the project's folder. */
export function projectPathOf({ field, type, source }: Mount): string | undefined {
  if (type !== 'bind' || source === '' || /^(~|[a-zA-Z]:[\\/])/.test(source)) return undefined;
  if (!source.startsWith('/')) return resolve(field.origin.folder, source);
  const [first] = field.isMap ? (field.get('source')?.pieces() ?? []) : field.pieces();
  return typeof first === 'object' && first.name === 'PWD' ? resolve(source) : undefined;
}

/** Whether two containers that run at once could spoil what is in it. */
export function holdsState({ type, source, readOnly }: Mount): boolean {
  return type === 'bind' && source.startsWith('/') && !readOnly && !MACHINE_PATHS.test(source);
}

/** Mounts the data directory that stands for `what`, and gives its name. */
export function addData({ draft, data }: Project, service: Service, mount: Mount, what: string, stem: string): string {
  const usable = /^[a-z0-9][\w.-]{0,55}$/i.test(stem) ? stem : labelOf(stem, 'data');
  const name = data.get(what) ?? freeName(usable, (it) => [...data.values()].includes(it));
  data.set(what, name);
  if (Object.hasOwn(service.spec.data ?? {}, name)) {
    const fix = 'Give it a `hostPath`, and mount that path under `volumes`.';
    draft.notes.add('blocks', mount.field, `a container can mount the data directory ${name} only once`, fix);
  } else {
    // Only a volume is filled from the image.
    const noCopy = mount.noCopy || mount.type === 'bind' || undefined;
    const entry = { path: mount.target, readOnly: mount.readOnly || undefined, noCopy, owner: mount.owner };
    draft.extend(service, mount.field, 'data', { [name]: entry });
  }
  return name;
}

export function inPlace(name: string): string {
  return `To use a folder of the node in place, add \`data: {${name}: {hostPath: /PATH}}\` to the assignment.`;
}

export function carryMachinePath({ draft }: Project, service: Service, mount: Mount): void {
  const { field, target, readOnly, selinux, propagation, creates } = mount;
  const source = posix.resolve(mount.source);
  if (creates && holdsState(mount))
    return draft.extend(service, field, 'volumes', [{ source, target, selinux, propagation, createHostPath: true }]);
  const options = [readOnly && 'ro', selinux, propagation].filter(Boolean).join(',');
  draft.extend(service, field, 'volumes', [[source, target, options].filter(Boolean).join(':')]);
  if (creates && !MACHINE_PATHS.test(source))
    draft.notes.add('differs', field, `${source} must exist on ${draft.destination.node}, as it is not made`);
}

function carryVolume(project: Project, service: Service, mount: Mount): void {
  const { draft } = project;
  const { field, source, target, home } = mount;
  if (source === '') {
    const mounted = Object.values((service.spec.data ?? {}) as Record<string, { path: string }>);
    const outer = project.mounts.get(service)!.find((it) => target.startsWith(`${it.target}/`) && projectPathOf(it));
    const shields = outer && !mounted.some(({ path }) => path === outer.target);
    if (shields && /\/(node_modules|vendor|\.?venv)$/.test(target))
      return draft.notes.add(
        'differs',
        field,
        `the image's own ${target} shows without a volume, and follows the image`,
      );
    const name = addData(project, service, mount, `${home} ${target}`, `${home}-${posix.basename(target)}`);
    return noteNew(project, field, name);
  }
  const name = addData(project, service, mount, `volume ${source}`, source);
  if (mount.noCopy)
    draft.notes.add('differs', field, `${target} is the data directory ${name}, which belongs to the container's user`);
  const volume = definitionOf(project, 'volumes', source);
  const [external, driver, options] = ['external', 'driver', 'driver_opts'].map((key) => volume?.get(key)?.dismiss());
  const called = volume?.get('name')?.text() ?? source;
  const device = options?.get('device')?.text();
  if (device?.startsWith('/') && /\bbind\b/.test(options?.get('o')?.text() ?? ''))
    draft.hostPaths[name] = { hostPath: device };
  else if (options?.get('type')?.text() === 'tmpfs')
    draft.notes.add('differs', options, `the data directory ${name} is kept on disk`, 'For memory, use `tmpfs`.');
  else if (options || (driver && driver.text() !== 'local')) {
    draft.notes.add('blocks', volume!, 'no driver mounts it: mount it on the node yourself', inPlace(name));
  } else if (external?.isMap || external?.flag()) {
    const fix = inPlace(name).replace('/PATH', `/var/lib/docker/volumes/${called}/_data`);
    draft.notes.add('blocks', volume!, `the data directory ${name} would start empty`, fix);
  } else noteNew(project, volume ?? field, name);
}

function noteNew({ draft }: Project, field: Field, name: string): void {
  const fix = 'To go on with the data of a project that runs on the node, import it with --adopt.';
  draft.notes.add('differs', field, `the data directory ${name} is new, as at a first \`compose up\``, fix);
}

function readMount({ draft }: Project, { name: home }: Service, field: Field): Mount | undefined {
  let mount: Mount;
  if (field.isMap) {
    const [type = 'volume', source = '', target = ''] = ['type', 'source', 'target'].map((key) =>
      field.get(key)?.text(),
    );
    const bind = field.get('bind');
    mount = {
      ...{ field, home, type, source, target, readOnly: field.get('read_only')?.flag() ?? false },
      selinux: bind?.get('selinux')?.text(),
      propagation:
        bind
          ?.get('propagation')
          ?.text()
          .replace(/^r?private$/, '') || undefined,
      creates: bind?.get('create_host_path')?.flag(),
      noCopy: field.get('volume')?.get('nocopy')?.flag(),
    };
    field.get('consistency');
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
    const options = flags.split(',');
    const [selinux, propagation, noCopy] = [/^z$/i, PROPAGATION, /^nocopy$/].map((it) =>
      options.find((o) => it.test(o)),
    );
    const readOnly = options.includes('ro');
    mount = { field, home, type, source, target, readOnly, selinux, propagation, noCopy: !!noCopy, creates: true };
    const lost = options.filter((it) => it && ![...IDLE_OPTIONS, selinux, propagation, noCopy].includes(it));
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
