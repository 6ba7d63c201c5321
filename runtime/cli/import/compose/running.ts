// For a project that is taken over, its containers say where the data is. The file only names it.
import { posix } from 'node:path';
import type { Survey } from '../../../protocol/link/host-calls.ts';
import { imageOf, shortImage } from '../container/as-compose.ts';
import type { Inspected } from '../container/inspected.ts';
import { noteObstacles, requireUnmanaged } from '../container/plan.ts';
import type { Service } from '../draft.ts';
import { textOf } from '../field.ts';
import { few } from './disk.ts';
import { addData, carryMachinePath, type Mount, projectPathOf } from './mounts.ts';
import { definitionOf, type Project } from './project.ts';

export type Running = { inspected: Inspected; survey: Survey }[];

const BRING_UP = 'Run `compose up` on the node with these files, and import again.';
/** What a runtime or its client sets by itself. */
const ADDED = /^(PATH|HOME|HOSTNAME|TERM|container|(https?|ftp|no|all)_proxy)$/i;

/** What `compose run` made belongs to no service. */
export function serviceOf({ inspected }: Running[number]): string | undefined {
  const labels = inspected.container.Config.Labels ?? {};
  return labels['com.docker.compose.oneoff'] === 'True' ? undefined : labels['com.docker.compose.service'];
}

/** Everything that the old container has mounted is used where it is, also what only its image asked for. */
export function adoptMounts(project: Project, service: Service, running: Running): void {
  const { draft } = project;
  const written = project.mounts.get(service)!.filter(({ type }) => type !== 'tmpfs');
  for (const { field, type, source } of written) {
    field.dismiss();
    if (type === 'volume') definitionOf(project, 'volumes', source)?.dismiss();
  }
  const old = running.find((it) => serviceOf(it) === service.name);
  if (!old) return;
  const { Mounts = [], HostConfig } = old.inspected.container;
  const found = Mounts.filter(({ Type }) => Type !== 'tmpfs').toSorted((a, b) =>
    a.Destination < b.Destination ? -1 : 1,
  );
  for (const { Type: type, Name = '', Source, Destination, RW, SubPath } of found) {
    const target = posix.resolve(Destination);
    if (isProvided(project, service, target)) continue;
    const said = written.find((it) => it.target === target);
    const subpath = HostConfig.Mounts?.find(({ Target }) => Target === Destination)?.VolumeOptions?.Subpath ?? SubPath;
    const source = posix.join(old.survey.bound?.[Name] ?? Source, subpath ?? '');
    const mount: Mount = {
      field: service.field,
      home: service.name,
      ...said,
      type,
      source,
      target,
      readOnly: !RW,
      creates: false,
    };
    const isData = type === 'volume' || (RW && !!said && !isOnMachine(said) && !old.survey.files?.includes(Source));
    const taken = Object.hasOwn(service.spec.data ?? {}, project.data.get(source) ?? '');
    if (isData && !taken && !subpath) {
      const stem =
        type === 'bind' ? posix.basename(source) : said?.source || `${service.name}-${posix.basename(target)}`;
      draft.hostPaths[addData(project, service, mount, source, stem)] = { hostPath: source };
    } else carryMachinePath(project, service, mount);
  }
  for (const { field, target } of written.filter(
    (it) => !found.some((m) => posix.resolve(m.Destination) === it.target),
  ))
    draft.notes.add('blocks', field, `the container on the node has nothing mounted at ${target}`, BRING_UP);
}

/** Holds the file against what runs, and notes all that would make taking it over a surprise. */
export function compareWithRunning(project: Project, running: Running): void {
  const { draft, root } = project;
  const { notes } = draft;
  const services = root.get('services')!;
  for (const old of running) {
    const { inspected, survey } = old;
    const { Name, State, Config } = inspected.container;
    requireUnmanaged(inspected);
    const service = draft.services.find(({ name }) => name === serviceOf(old));
    if (!service) {
      if (!['running', 'restarting', 'paused'].includes(State.Status)) continue;
      const fix = 'Name its file or its --profile too, or stop it.';
      notes.add('blocks', services, `${Name.replace(/^\//, '')} runs in the project, and is not imported`, fix);
      continue;
    }
    const mountedOnDemand = survey.mountedOnDemand.filter((volume) => !survey.bound?.[volume]);
    noteObstacles(notes, service.field, inspected, { ...survey, mountedOnDemand });
    compareVariables(project, service, inspected);
    const image = service.field.get('image');
    if (!image || service.spec.build) continue;
    // Another image might convert the data, and the old one could then not be brought back on it.
    const same = imageOf(inspected) === Config.Image && shortImage(Config.Image!) === shortImage(image.text());
    if (same) continue;
    service.spec.image = imageOf(inspected);
    const fix = 'Change it in the module afterwards, to upgrade.';
    notes.add('differs', image, `it stays on the image that it runs, ${imageOf(inspected)}`, fix);
  }
  for (const { name, field } of draft.services.filter(({ name }) => !running.some((it) => serviceOf(it) === name)))
    notes.add(
      'blocks',
      field,
      `${draft.destination.node} has no container of ${name}, so its data is not known`,
      BRING_UP,
    );
  for (const { field } of [...draft.secretFiles.values()].filter(({ value }) => value === undefined))
    notes.add('blocks', field, 'the data may depend on its present value', 'Import where its file can be read.');
  const { runtime } = running[0]!.survey;
  notes.add(
    'differs',
    services,
    `its volumes, folders and files are used where they are, and ${runtime} sees only the old containers use them`,
    "Keep the project's folder. Run neither `compose up` nor `compose down --volumes`, and no `volume prune` after a `down`.",
  );
}

function compareVariables({ draft }: Project, { field, env }: Service, { container, image }: Inspected): void {
  const [lost, changed] = [[] as string[], [] as string[]];
  for (const entry of container.Config.Env ?? []) {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(entry) ?? [];
    const ours = name && env.get(name);
    if (!name || (ours ? textOf(ours.pieces) === value : image?.Config?.Env?.includes(entry) || ADDED.test(name)))
      continue;
    (ours && textOf(ours.pieces) !== '' ? changed : lost).push(name);
  }
  const fix = `Name the files and the --env-file that it was started with. Or: ${BRING_UP}`;
  if (lost.length > 0) draft.notes.add('blocks', field, `it runs with ${few(lost)}, which it would lose`, fix);
  if (changed.length > 0) draft.notes.add('blocks', field, `it runs with another value of ${few(changed)}`, fix);
}

/** A secret or a config, which the module brings along. */
function isProvided({ draft }: Project, { name }: Service, target: string): boolean {
  const path = `config/${name}${target}`;
  return draft.files.has(path) || [...draft.secretFiles.values()].some(({ paths }) => paths.includes(path));
}

function isOnMachine(mount: Mount): boolean {
  return mount.source.startsWith('/') && !projectPathOf(mount);
}
