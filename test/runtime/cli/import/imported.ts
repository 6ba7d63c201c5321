import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { planCompose } from '../../../../runtime/cli/import/compose/command.ts';
import { check, write } from '../../../../runtime/cli/import/write.ts';
import { scratch } from '../../../support/folder.ts';

/** Imports a project, which is the text of its compose.yaml or its files, as `app` for the node `ace`. */
export async function imported(project, { shell = {}, sources = ['compose.yaml'], out = scratch(), ...options } = {}) {
  const folder = scratch(typeof project === 'string' ? { 'compose.yaml': project } : project);
  const paths = sources.map((file) => join(folder, file));
  const { draft, files } = await planCompose(paths, { node: 'ace', name: 'app', out, ...options }, shell);
  await check(draft, files);
  write(out, files);
  const read = (path) => readFileSync(join(out, path), 'utf8');
  const written = readdirSync(out, { recursive: true }).filter((path) => statSync(join(out, path)).isFile());
  return {
    out,
    read,
    files: written.sort(),
    module: parse(read(`modules/${draft.name}/module.yaml`)).spec,
    assignment: parse(read(`assignments/${draft.name}.yaml`)).spec,
    /** Each as `LINE message`. */
    notes: (kind) => draft.notes.of(kind).map(({ at, message }) => `${at.line} ${message}`),
    said: String(draft.notes),
  };
}
