// Finds the files and the name of a project, as Compose does.
import { existsSync } from 'node:fs';
import { basename, join, parse, resolve } from 'node:path';
import { Failure } from '../../../../resources/failure.ts';
import type { Where } from '../../command.ts';
import { Destination } from '../destination.ts';
import { Draft, labelOf } from '../draft.ts';
import { Notes } from '../notes.ts';
import { shown } from '../write.ts';
import { statOf } from './disk.ts';
import { Loader } from './load.ts';
import { convert } from './project.ts';
import type { Running } from './running.ts';

export interface Source extends Where {
  node: string;
  out?: string;
  name?: string;
  projectName?: string;
  envFile?: string[];
  profile?: string[];
}

export interface OpenProject {
  /** What Compose calls it. */
  name: string;
  draft(where: Where, running?: Running): Promise<Draft>;
}

const USUAL = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];

export function openProject(paths: string[], options: Source, shell: Record<string, string | undefined>): OpenProject {
  const sources = paths.flatMap(composeFiles);
  const notes = new Notes();
  const loader = new Loader(notes, shell);
  const root = loader.load(sources, options.envFile);
  const { dir, name: stem, ext } = parse(sources[0]!);
  const written = root.get('name')?.text();
  const given = options.projectName || loader.lookUp('COMPOSE_PROJECT_NAME') || written;
  const name = (given || basename(dir)).toLowerCase().replace(/[^\w-]|^[_-]+/g, '');
  loader.provide('COMPOSE_PROJECT_NAME', name);
  const override = join(dir, `${stem}.override${ext}`);
  const draft = async (where: Where, running?: Running): Promise<Draft> => {
    const destination = await Destination.open({ ...where, out: options.out }, options.node);
    const natural = given || (/^(docker-)?compose\b/.test(stem) ? basename(dir) : stem);
    const draft = new Draft(destination.nameFor(options.name, labelOf(natural, 'app')), destination, notes);
    const profiles = options.profile ?? loader.lookUp('COMPOSE_PROFILES')?.split(',');
    convert(root, loader, draft, { name, profiles, running });
    if (existsSync(override) && !sources.includes(override)) {
      const fix = 'Name it after this file, or name the folder, to have it.';
      notes.add('dropped', root.get('services')!, `${shown(override)} was not read`, fix);
    }
    return draft;
  };
  return { name, draft };
}

/** A folder stands for what `compose up` reads in it: the Compose file, and its override file. */
function composeFiles(path: string): string[] {
  if (!statOf(path)?.isDirectory()) return [resolve(path)];
  const first = (names: string[]): string[] => names.filter((name) => existsSync(join(path, name))).slice(0, 1);
  const [main] = first(USUAL);
  if (!main) throw new Failure(`${path} has no Compose file.`, `Name the file, if it is none of ${USUAL.join(', ')}.`);
  const overrides = USUAL.map((name) => name.replace('.', '.override.'));
  return [main, ...first(overrides)].map((name) => resolve(path, name));
}
