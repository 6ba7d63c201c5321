import { basename, join, resolve } from 'node:path';
import { digestOf, digestOfBytes } from '../../../../resources/digest.ts';
import { decode } from '../../../../resources/parse/decode.ts';
import { LIMITS } from '../../../../resources/parse/limits.ts';
import type { FolderFile } from '../../../../resources/parse/module/content.ts';
import { didYouMean } from '../../../../resources/parse/suggest.ts';
import { freeName, labelOf, type Service } from '../draft.ts';
import { type Field, textOf } from '../field.ts';
import { looksSecret } from '../secrecy.ts';
import { copyFolder, few, fileOf, statOf } from './disk.ts';
import { ignoring, upToStage, withArgument } from './dockerfile.ts';
import type { Project } from './project.ts';

type Context = Map<string, FolderFile>;

/** It fails at once, saying why, and pulls nothing. */
const PLACEHOLDER = `# The build context was not copied. Replace this folder with it.
FROM scratch
COPY the-build-context-is-missing /
`;

export function carryImages(project: Project): void {
  const { draft } = project;
  const byContent = new Map<string, string>();
  const byTag = new Map<string, string>();
  for (const service of draft.services) {
    const [build, image] = [service.field.get('build'), service.field.get('image')];
    if (!build) continue;
    if (image && !service.field.get('pull_policy') && isRemote(build)) {
      // Compose too builds only where the image cannot be pulled.
      draft.notes.add(
        'differs',
        build.dismiss(),
        `its context is remote, so ${image.text()} is pulled and never built`,
      );
      continue;
    }
    const name = freeName(labelOf(service.name, 'image'), (it) => draft.files.has(`images/${it}/Dockerfile`));
    const context = contextFor(project, service, build, draft.pathOf(`images/${name}/`));
    const digest = digestOf([...(context ?? [])].map(([path, { bytes }]) => [path, digestOfBytes(bytes)]));
    const twin = context && byContent.get(digest);
    service.spec.build = twin ?? name;
    if (!twin) {
      byContent.set(digest, name);
      for (const [path, file] of context ?? [['Dockerfile', plainFile(PLACEHOLDER)]])
        draft.files.set(`images/${name}/${path}`, file);
    }
    if (!image) continue;
    byTag.set(image.text(), twin ?? name);
    draft.notes.add(
      'differs',
      image,
      'the mesh names what it builds',
      'To pull this image instead, write `image` in place of `build`.',
    );
  }
  for (const { field, spec } of draft.services.filter(({ spec }) => !spec.build)) {
    const image = field.get('image');
    if (!image) {
      const near = field.children.find(({ key }) => didYouMean(key!, ['image', 'build']).startsWith('Did'));
      if (near && near.value !== null)
        throw near.mistake('is not a key of Compose', didYouMean(near.key!, ['image', 'build']));
      throw field.mistake(
        'has neither `image` nor `build`',
        'Add one. If this file only overrides another, name both.',
      );
    }
    if (byTag.has(image.text())) spec.build = byTag.get(image.text());
    // A name under .invalid never resolves.
    else spec.image = draft.accepts(image, 'image', image.text()) ? image.text() : 'image.invalid/missing';
  }
}

/** The folder that a service is built from. */
export function contextOf(service: Field): string | undefined {
  const build = service.get('build');
  const context = build?.isMap ? build.get('context') : build;
  return build && resolve((context ?? build).origin.folder, context?.text() ?? '.');
}

function contextFor(project: Project, service: Service, build: Field, place: string): Context | undefined {
  const { draft, loader } = project;
  const option = (key: string): Field | undefined => (build.isMap ? build.get(key) : undefined);
  const [folder, written] = [contextOf(service.field)!, (build.isMap ? option('context') : build)?.text() ?? '.'];
  const file = option('dockerfile')?.text() ?? 'Dockerfile';
  const lacking = (cause: string): undefined => {
    const [target, args] = [option('target'), option('args')?.dismiss()];
    const edits = [target && `end it after the stage ${target.text()}`, args && 'give its ARGs the values of `args`'];
    const more = edits.some(Boolean) ? ` In its Dockerfile, ${edits.filter(Boolean).join(' and ')}.` : '';
    draft.notes.add(
      'blocks',
      build,
      cause,
      `Replace ${place} with the context, or write \`image\` in the module.${more}`,
    );
    return undefined;
  };
  const text = option('dockerfile_inline')?.text() ?? textAt(resolve(folder, file));
  if (isRemote(build)) return lacking('its context is remote, and was not fetched');
  if (!statOf(folder)?.isDirectory()) return lacking(`its context ${written} is not there`);
  if (text === undefined) return lacking(`its context ${written} has no ${file}`);

  const ignores = ignoring(
    textAt(resolve(folder, `${file}.dockerignore`)) ?? textAt(join(folder, '.dockerignore')) ?? '',
  );
  const withheld: string[] = [];
  const skips = (path: string, isFolder: boolean): boolean => {
    if (ignores(path, isFolder) || path === '.dockerignore') return true;
    const full = join(folder, path);
    const secret = loader.confidential.has(full) || (basename(path) === '.env' && !isFolder);
    return (secret || [draft.destination.folder, draft.destination.store].includes(full)) && withheld.push(path) > 0;
  };
  const used = [...draft.files.values()].reduce((sum, { bytes }) => sum + bytes.length, 0);
  const room = { entries: LIMITS.moduleFiles * 0.9 - draft.files.size, bytes: LIMITS.moduleBytes * 0.9 - used };
  const copy = copyFolder(folder, room, skips);
  if (!copy) return lacking(`its context ${written} is too large for a module, even after .dockerignore`);
  const left = [...withheld, ...copy.left];
  if (left.length > 0)
    draft.notes.add(
      'dropped',
      build,
      `${few(left)} stayed out of the context`,
      `Add what the build needs to ${place}.`,
    );
  return copy.files.set('Dockerfile', plainFile(tailored(project, text, option('target'), option('args'))));
}

function isRemote(build: Field): boolean {
  return /^(\w+:\/\/|git@)/.test((build.isMap ? build.get('context') : build)?.text() ?? '');
}

function tailored({ draft, loader }: Project, dockerfile: string, target?: Field, args?: Field): string {
  let text = target?.text() ? upToStage(dockerfile, target.text()) : dockerfile;
  if (text === undefined)
    throw target!.mistake('names no stage of the Dockerfile', 'Write a name that follows FROM … AS.');
  for (const { name, pieces, field } of args?.pairs() ?? []) {
    const value = pieces ? textOf(pieces) : loader.lookUp(name, field);
    const changed: string | undefined =
      value === undefined || value.includes('\n') ? undefined : withArgument(text, name, value);
    if (value === undefined) draft.notes.add('needs', field, `${name} has no value, so the Dockerfile's default holds`);
    else if (!changed) draft.notes.add('dropped', field, `the Dockerfile has no ARG ${name} that can take this value`);
    else if (looksSecret(name, value))
      draft.notes.add('plain', field, `${name} looks like a secret, and is in the Dockerfile`);
    text = changed ?? text;
  }
  return text;
}

function textAt(path: string): string | undefined {
  const bytes = fileOf(path)?.bytes;
  const decoded = bytes && decode(path, bytes);
  return typeof decoded === 'object' ? Buffer.from(bytes!).toString() : decoded;
}

function plainFile(text: string): FolderFile {
  return { bytes: Buffer.from(text), executable: false };
}
