// A path in the project's folder is not on the node. It travels with the module as config, or becomes data.
import { basename, join, posix, resolve } from 'node:path';
import type { FolderFile } from '../../../resources/parse/module/content.ts';
import type { Draft, Service } from '../draft.ts';
import type { Field } from '../field.ts';
import { holdsSecret } from '../secrecy.ts';
import { verbatim } from '../variables.ts';
import { contextOf } from './build.ts';
import { copyFolder, few, fileOf, statOf } from './disk.ts';
import { addData, inPlace, type Mount } from './mounts.ts';
import type { Project } from './project.ts';

/** Each file is a mount of its own. */
const MOST = { entries: 100, bytes: 8 * 2 ** 20 };
const DATA_NAME =
  /(^|[_.-])(\w*data(base)?|db|logs?|cache|uploads?|storage|backups?|media|downloads|letsencrypt|state)$/i;
const DATA_TARGET = /^\/(var\/(lib|log|cache|spool)\/|data\/|config$|etc\/pihole$)/;
const CONFIG_TARGET = /^\/(etc|docker-entrypoint[\w.-]*|usr\/share|usr\/local\/etc)(\/|$)/;
const CODE_NAME = /^(src|source|app|lib|code)$/;
const STATE_FILE = /\.(db|sqlite3?)$|^acme\.json$/;

export function carryProjectPath(project: Project, service: Service, mount: Mount): void {
  const { draft, loader } = project;
  const { field, source, target, readOnly } = mount;
  const path = resolve(field.origin.folder, source);
  const stats = statOf(path);
  const place = draft.pathOf(`config/${service.name}${target}`);
  const named = /[^./]\.(?!d$)[a-z]\w*$|file$|\/\.env$/i.test(posix.basename(target)) && !source.endsWith('/');
  if (stats ? !stats.isDirectory() : named) return carryFile(project, service, mount, path);

  const context = contextOf(service.field);
  // Any other folder in the context may be where the container keeps something.
  const inContext = context !== undefined && path.startsWith(`${context}/`);
  const isCode = path === context || (inContext && (readOnly || CODE_NAME.test(basename(path))));
  const isData = !readOnly && (DATA_TARGET.test(target) || [path, target].some((it) => DATA_NAME.test(basename(it))));
  const withheld: string[] = [];
  const skips = (below: string): boolean => {
    const full = join(path, below);
    const skipped =
      loader.confidential.has(full) || basename(below) === 'node_modules' || full === draft.destination.folder;
    return skipped && withheld.push(below) > 0;
  };
  const copy = stats && !isData ? copyFolder(path, MOST, skips) : undefined;
  const holdsState = !readOnly && [...(copy?.files.keys() ?? [])].some((it) => STATE_FILE.test(basename(it)));
  if (copy && copy.files.size > 0 && !holdsState) {
    for (const [below, file] of copy.files) addConfig(draft, service, field, `${target}/${below}`, file);
    const fix = readOnly ? undefined : 'If the container writes there, make it `data` instead.';
    draft.notes.add(
      'differs',
      field,
      `its files were copied to ${place}/, and are mounted read-only among the image's own`,
      fix,
    );
    const left = [...withheld, ...copy.left];
    if (left.length > 0) draft.notes.add('dropped', field, `${few(left)} in ${source} could not be copied`);
  } else if (isCode && !isData && !holdsState) {
    draft.notes.add(
      'dropped',
      field,
      `${source} is part of the build context, and is not mounted`,
      'Check that the Dockerfile copies it, and give what the container writes there a `data` directory.',
    );
  } else if (!stats && !isData && (readOnly || CONFIG_TARGET.test(target))) {
    draft.notes.add('needs', field, `${source} is not there`, `Put its files in ${place}/.`);
  } else {
    const name = addData(project, service, mount, path, basename(path));
    const cause = stats ? `${source} was not copied` : `${source} is not there`;
    draft.notes.add(
      stats ? 'differs' : 'needs',
      field,
      `${cause}, and the data directory ${name} starts empty`,
      inPlace(name),
    );
  }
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
