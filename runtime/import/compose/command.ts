import { existsSync } from 'node:fs';
import { basename, join, parse, resolve } from 'node:path';
import type { Where } from '../../cli/command.ts';
import { Destination } from '../destination.ts';
import { Draft, labelOf } from '../draft.ts';
import { lineOf, Notes } from '../notes.ts';
import { type Files, render } from '../render.ts';
import { check, listing, shown, write } from '../write.ts';
import { statOf } from './disk.ts';
import { Loader } from './load.ts';
import { convert } from './project.ts';

export interface ComposeOptions extends Where {
  node: string;
  out?: string;
  name?: string;
  envFile?: string[];
  profile?: string[];
}

const USUAL = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];

export async function importCompose(paths: string[], options: ComposeOptions): Promise<void> {
  const { draft, files } = await planCompose(paths, options, process.env);
  const { name, notes, destination } = draft;
  await check(draft, files);
  write(destination.folder, files);
  process.stdout.write(`Wrote ${name} for ${destination.node}:\n${listing(destination.folder, files)}${notes}`);
  const next =
    notes.of('blocks').length > 0
      ? `${name} is suspended. See to what is needed, then take \`suspend\` out of assignments/${name}.yaml.`
      : `It starts as soon as a mesh runs on this store. \`mesh wait assignment/${name}\` follows that.`;
  process.stderr.write(`\n${next}\n`);
}

/** Reads, and writes nothing. */
export async function planCompose(
  paths: string[],
  options: ComposeOptions,
  shell: Record<string, string | undefined>,
): Promise<{ draft: Draft; files: Files }> {
  const sources = paths.map(composeFile);
  const notes = new Notes();
  const loader = new Loader(notes, shell);
  const root = loader.load(sources, options.envFile);
  const { dir, name: stem, ext } = parse(sources[0]!);
  const written = root.get('name')?.text();
  const usual = /^(docker-)?compose\b/.test(stem);
  const project = loader.lookUp('COMPOSE_PROJECT_NAME') || written || (usual ? basename(dir) : stem);
  loader.provide('COMPOSE_PROJECT_NAME', project.toLowerCase());
  const destination = new Destination(options, options.node);
  const draft = new Draft(destination.nameFor(options.name, labelOf(project, 'app')), destination, notes);
  convert(root, loader, draft, options.profile ?? loader.lookUp('COMPOSE_PROFILES')?.split(','));
  const override = join(dir, `${stem}.override${ext}`);
  if (existsSync(override) && !sources.includes(override))
    notes.add(
      'dropped',
      root.get('services')!,
      `${shown(override)} was not read`,
      'Name it after this file to have it.',
    );
  const needed = notes.of('blocks').map((note) => `\n${lineOf(note)}`);
  const suspension = needed.length > 0 ? `Take this out once these are seen to:${needed.join('')}` : undefined;
  return { draft, files: await render(draft, suspension) };
}

/** A folder stands for the Compose file in it. */
function composeFile(path: string): string {
  const inside = statOf(path)?.isDirectory() ? USUAL.find((name) => existsSync(join(path, name))) : undefined;
  return resolve(path, inside ?? '');
}
