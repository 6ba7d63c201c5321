// Compose's `secrets` and `configs`: both are files in a container.
import { posix, resolve } from 'node:path';
import { messageOf } from '../../../../resources/failure.ts';
import { secretText } from '../../../../resources/secret-text.ts';
import type { Service } from '../draft.ts';
import type { Field } from '../field.ts';
import { addConfig } from './binds.ts';
import { fileOf } from './disk.ts';
import { definitionOf, type Project } from './project.ts';

export function carrySecrets(project: Project, service: Service): void {
  const { draft } = project;
  for (const [section, folder] of [
    ['secrets', '/run/secrets'],
    ['configs', '/'],
  ] as const) {
    for (const use of service.field.get(section)?.items() ?? []) {
      const part = (key: string): string | undefined => (use.isMap ? use.get(key)?.text() : undefined);
      const name = (use.isMap ? part('source') : use.text()) ?? '';
      const target = posix.resolve(folder, part('target') ?? name);
      const definition = definitionOf(project, section, name);
      if (!definition)
        throw use.mistake(`names "${name}", which is not defined`, `Add it to the top-level \`${section}\`.`);
      const content = contentOf(project, definition, section === 'secrets');
      const path = `config/${service.name}${target}`;
      if (section === 'secrets') addSecret(project, name, definition, content, path);
      else if (typeof content === 'string') {
        draft.notes.add('blocks', definition, content, `Put its content at ${draft.pathOf(path)}.`);
        use.dismiss();
        continue;
      } else addConfig(draft, service, definition, target, { bytes: content, executable: false });
      const [written, uid, gid] = [part('mode'), part('uid'), part('gid')];
      // A secret would be root's alone by default, and many images read theirs as another user.
      const mode = written ? modeOf(written) : section === 'secrets' ? '0444' : undefined;
      const owner = uid || gid ? `${uid ?? 0}:${gid ?? 0}` : undefined;
      if (mode || owner) draft.access[`${service.name}${target}`] = { mode, owner };
    }
  }
}

function addSecret({ draft }: Project, name: string, field: Field, content: Uint8Array | string, path: string): void {
  let [value, lack] = [undefined as string | undefined, typeof content === 'string' ? content : 'it is empty'];
  try {
    if (typeof content !== 'string') value = secretText(content) || undefined;
  } catch (error) {
    lack = messageOf(error);
  }
  if (value === undefined) {
    const fix =
      'That suits a new password. For a given value, `mesh secret set NAME` and write {secret: NAME} in its place.';
    draft.notes.add('needs', field, `${lack}, so a random value stands in`, fix);
  }
  draft.secretFiles.set(name, { value, field, paths: [...(draft.secretFiles.get(name)?.paths ?? []), path] });
}

/** Its bytes, or why there are none. */
function contentOf({ loader }: Project, definition: Field, confidential: boolean): Uint8Array | string {
  const [file, variable, content] = ['file', 'environment', 'content'].map((key) => definition.get(key));
  definition.get('name');
  definition.get('external')?.dismiss();
  if (content) return Buffer.from(content.text());
  if (variable) {
    const value = loader.lookUp(variable.text(), variable);
    return value === undefined ? `${variable.text()} is not set` : Buffer.from(value);
  }
  if (!file) return 'it is kept outside the project';
  const path = resolve(file.origin.folder, file.text());
  if (confidential) loader.confidential.add(path);
  return fileOf(path)?.bytes ?? `${file.text()} is not there or cannot be read`;
}

/** As in YAML, only a leading zero makes it octal. But 440 is meant as octal, where 420 and 416 are 0644 and 0640. */
function modeOf(written: string): string {
  const octal = /^(0o?[0-7]+|[4-7][0-7]{2})$/.test(written) && !['420', '416'].includes(written);
  return (octal ? written.replace(/^0o?/, '') : Number(written).toString(8)).padStart(4, '0');
}
