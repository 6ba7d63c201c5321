// A path in the project's folder is not on the node. It travels with the module as config, or becomes data.
import { basename, posix } from 'node:path';
import type { FolderFile } from '../../../../resources/parse/module/content.ts';
import type { Draft, Service } from '../draft.ts';
import type { Field } from '../field.ts';
import { holdsSecret } from '../secrecy.ts';
import { verbatim } from '../variables.ts';
import { shown } from '../write.ts';
import { contextOf } from './build.ts';
import { few, fileOf, namesIn, statOf } from './disk.ts';
import { carryFolderAsData, copyOf } from './folders.ts';
import { type Mount, projectPathOf } from './mounts.ts';
import type { Project } from './project.ts';

/** Each file is a mount of its own. */
const MOST = { entries: 100, bytes: 8 * 2 ** 20 };
/** What images only read, though many mount it without `:ro`. */
const SETTINGS =
  /^\/(docker-entrypoint[\w.-]*|etc\/(nginx\/templates|grafana\/provisioning|prometheus))(\/|$)|^\/etc\/(.*\/)?conf\.d$/;
const CODE_NAME = /^(src|source|app|lib|code)$/;
const STATE_FILE = /\.(db|sqlite3?|log)$|^acme\.json$/;

export function carryProjectPath(project: Project, service: Service, mount: Mount): void {
  const { draft } = project;
  const { field, source, target } = mount;
  const path = projectPathOf(mount)!;
  const stats = statOf(path);
  const named = /[^./]\.(?!d$)[a-z]\w*$|file$|\/\.env$/i.test(posix.basename(target)) && !source.endsWith('/');
  const outer = writtenFolders(project).find((it) => path.startsWith(`${it}/`));
  if (outer) {
    const fix = 'To share it, import with --adopt, or keep both on the node and mount them under `volumes`.';
    draft.notes.add('differs', field, `it is a copy of its own, and no longer a part of ${shown(outer)}`, fix);
  }
  if (stats ? !stats.isDirectory() : named) return carryFile(project, service, mount, path);
  if (writtenFolders(project).includes(path)) return carryFolderAsData(project, service, mount, path);

  const place = draft.pathOf(`config/${service.name}${target}`);
  const copy = stats && copyOf(project, path, MOST);
  if (copy && copy.files.size > 0) {
    for (const [below, file] of copy.files) addConfig(draft, service, field, `${target}/${below}`, file);
    // A bind hides what the image has there, such as the default site of nginx.
    if (!isCode(service, mount)) draft.extend(service, field, 'tmpfs', [target]);
    const fix = mount.readOnly ? undefined : 'If the container writes there, make it `data` instead.';
    draft.notes.add('differs', field, `its files were copied to ${place}/, and are mounted read-only`, fix);
    if (copy.left.length > 0) draft.notes.add('dropped', field, `${few(copy.left)} in ${source} could not be copied`);
  } else if (isCode(service, mount)) {
    draft.notes.add(
      'dropped',
      field,
      `${source} is part of the build context, and is not mounted`,
      'Check that the Dockerfile copies it, and give what the container writes there a `data` directory.',
    );
  } else if (stats) carryFolderAsData(project, service, mount, path);
  else draft.notes.add('needs', field, `${source} is not there`, `Put its files in ${place}/.`);
}

/** Whether the container may keep something in this folder of the project. In doubt, it does. */
export function mayWrite(service: Service, mount: Mount): boolean {
  if (mount.readOnly) return false;
  if (!SETTINGS.test(mount.target) && !isCode(service, mount)) return true;
  return namesIn(projectPathOf(mount)!).some((name) => STATE_FILE.test(name));
}

function writtenFolders({ mounts }: Project): string[] {
  return [...mounts].flatMap(([service, all]) =>
    all.flatMap((mount) => (projectPathOf(mount) && mayWrite(service, mount) ? [projectPathOf(mount)!] : [])),
  );
}

/** Any other folder in the context may be where the container keeps something. */
function isCode(service: Service, mount: Mount): boolean {
  const [context, path] = [contextOf(service.field), projectPathOf(mount)!];
  const inContext = context !== undefined && path.startsWith(`${context}/`);
  return path === context || (inContext && (mount.readOnly || CODE_NAME.test(basename(path))));
}

export function addConfig(draft: Draft, { name }: Service, field: Field, target: string, file: FolderFile): void {
  const text = Buffer.from(file.bytes).toString();
  const path = `config/${name}${target}`;
  // Its name would make it a template.
  if (target.endsWith('.liquid')) draft.files.set(`${path}.liquid`, { ...file, bytes: Buffer.from(verbatim(text)) });
  else draft.files.set(path, file);
  if (holdsSecret(text)) {
    const fix = 'Make it a Secret in a variable, add .liquid to the name of the file, and write {{ env.NAME }} there.';
    draft.notes.add('plain', field, `${draft.pathOf(path)} seems to hold a secret`, fix);
  }
}

function carryFile({ draft, loader }: Project, service: Service, mount: Mount, path: string): void {
  const { field, source, target, readOnly } = mount;
  const place = draft.pathOf(`config/${service.name}${target}`);
  const stats = statOf(path);
  const isState = !readOnly && STATE_FILE.test(basename(path));
  const file = stats && stats.size <= MOST.bytes && !isState ? fileOf(path) : undefined;
  if (!stats && !isState) draft.notes.add('blocks', field, `${source} is not there`, `Put it at ${place}.`);
  else if (!file) {
    const fix = `Put it on the node, and add /PATH:${target} to the container's \`volumes\`.`;
    draft.notes.add('blocks', field, `${source} is written to, large or unreadable, and was not copied`, fix);
  } else {
    addConfig(draft, service, field, target, file);
    if (loader.confidential.has(path)) draft.notes.add('plain', field, `${place} is a copy of ${source}`);
    if (!readOnly) draft.notes.add('differs', field, `it was copied to ${place}, and is mounted read-only`);
  }
}
