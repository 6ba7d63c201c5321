import { resolve } from 'node:path';
import type { Service } from '../draft.ts';
import type { Field, Piece } from '../field.ts';
import { statOf } from './disk.ts';
import type { Project } from './project.ts';

export function carryEnvironment({ draft, loader }: Project, service: Service): void {
  const set = (name: string, pieces: Piece[] | undefined, field: Field): void => {
    if (!draft.accepts(field, 'env', [name])) return;
    const value = pieces ? undefined : loader.lookUp(name, field);
    if (pieces || value !== undefined) service.env.set(name, { pieces: pieces ?? [{ name, value: value! }], field });
    else if (!service.env.has(name))
      draft.notes.add('needs', field, `${name} has no value, and is left unset`, 'Set it in .env and import again.');
  };
  for (const entry of service.field.get('env_file')?.items() ?? []) {
    const [file = '', required, format] = entry.isMap
      ? [entry.get('path')?.text(), entry.get('required')?.flag(), entry.get('format')?.text()]
      : [entry.text()];
    const path = resolve(entry.origin.folder, file);
    if (!statOf(path)?.isFile()) {
      const fix = "Put it there and import again, or add its variables to the module's `env`.";
      draft.notes.add(required === false ? 'needs' : 'blocks', entry, `${file} is not there`, fix);
      continue;
    }
    for (const line of loader.readVariables(path, format === 'raw'))
      set(line.key!, line.value === null ? undefined : [line.text()], line);
  }
  for (const { name, pieces, field } of service.field.get('environment')?.pairs() ?? []) set(name, pieces, field);
}
