import { compare } from '../../digest.ts';
import type { Features, ModuleSpec } from '../../kinds/index.ts';
import { PART_NAME } from '../../schema/words.ts';
import { type Problem, startOf } from '../problem.ts';
import { didYouMean } from '../suggest.ts';
import type { Content } from './content.ts';

/** A file's path below its feature's folder, and the ways to object to it. */
interface Entry {
  parts: string[];
  refuse(message: string, fix: string): void;
  /** True if it can be run under this name. Otherwise it has been refused. */
  runs(name: string | undefined): name is string;
}

type Finder = (entry: Entry, features: Features, spec: ModuleSpec, files: Map<string, Content>) => void;

/** Finds a module's features in the paths of its files. Every file belongs to one, or is a problem. */
export function featuresOf(spec: ModuleSpec, files: Map<string, Content>, problems: Problem[]): Features {
  const features: Features = {
    files: [],
    config: {},
    daemon: false,
    capabilities: [],
    jobs: [],
    migrations: [],
    provisionMigrations: {},
    provisioner: { grant: false, revoke: false, purge: false },
    images: [],
    hooks: {},
  };
  const said = new Set<string>();
  // Hooks come last, because they are judged by the other features.
  const order = (path: string): string => (path.startsWith('hooks/') ? `1${path}` : `0${path}`);
  for (const [path, content] of [...files].sort(([a], [b]) => compare(order(a), order(b)))) {
    const [folder = '', ...parts] = path.split('/');
    const refuse = (message: string, fix: string): void => {
      if (!said.has(message)) problems.push({ ...startOf(content.file), message, fix });
      said.add(message);
    };
    const finder = FINDERS.get(folder);
    const runs = (name: string | undefined): name is string => canRun(path, name, content, refuse);
    if (/[\p{Cc}\\]/u.test(path)) refuse(`${JSON.stringify(path)} has a control character or backslash`, 'Rename it.');
    else if (parts.length === 0) refuse(`a module has no use for the file "${folder}"`, strayFix(folder));
    else if (!finder)
      refuse(`a module has no folder "${folder}"`, didYouMean(folder, [...FINDERS.keys(), 'selections']));
    else finder({ parts, refuse, runs }, features, spec, files);
  }
  for (const names of [features.migrations, ...Object.values(features.provisionMigrations)]) {
    names.sort((a, b) => parseInt(a, 10) - parseInt(b, 10));
  }
  return features;
}

const FINDERS = new Map<string, Finder>(
  Object.entries({
    files: (entry, features) => addTarget(entry, entry.parts.join('/'), features.files),
    config(entry, features, spec) {
      const [container = '', ...rest] = entry.parts;
      const known = Object.keys(spec.containers);
      if (rest.length > 0 && known.includes(container))
        addTarget(entry, rest.join('/'), slot(features.config, container, []));
      else if (rest.length === 0)
        entry.refuse(`config/${container} is for no container`, 'Move it to config/CONTAINER/PATH.');
      else entry.refuse(`config/${container}/ names no container of this module`, didYouMean(container, known));
    },
    data({ parts: [name = '', ...rest], refuse }, features, spec) {
      const known = Object.values(spec.containers).flatMap(({ data }) => Object.keys(data));
      if (rest.length === 0) refuse(`data/${name} is in no data directory`, 'Move it to data/NAME/PATH.');
      else if (!known.includes(name))
        refuse(`data/${name}/ names no data directory of this module`, didYouMean(name, known));
      else if (!features.data?.includes(name)) (features.data ??= []).push(name);
    },
    daemon({ parts, refuse, runs }, features, _spec, files) {
      if (!files.has('daemon/run')) refuse('daemon/ has no file "run"', 'Name the program to start daemon/run.');
      else if (parts.join('/') === 'run') features.daemon = runs('run');
    },
    capabilities: (entry, features) => addProgram(entry, 'capabilities', features.capabilities),
    jobs: (entry, features) => addProgram(entry, 'jobs', features.jobs),
    migrations(entry, features, spec) {
      const [first = '', second, ...deeper] = entry.parts;
      const known = Object.keys(spec.requires);
      if (second === undefined) addMigration(entry, first, features.migrations);
      else if (!known.includes(first)) {
        entry.refuse(
          `migrations/${first}/ names nothing that this module requires`,
          didYouMean(first, known, 'Add it to `requires`.'),
        );
      } else if (deeper.length > 0)
        entry.refuse(`migrations/${first}/ holds a folder`, 'Put each migration directly in it.');
      else addMigration(entry, second, slot(features.provisionMigrations, first, []));
    },
    provisioner({ parts, refuse, runs }, features, spec) {
      const step = parts.join('/');
      if (step !== 'grant' && step !== 'revoke' && step !== 'purge')
        refuse(`a provisioner has no "${step}"`, didYouMean(step, ['grant', 'revoke', 'purge']));
      else if (Object.keys(spec.provides).length === 0)
        refuse('this module provides nothing to grant', 'Add `provides`.');
      else features.provisioner[step] = runs(step);
    },
    images({ parts: [name = '', ...rest], refuse }, features, _spec, files) {
      if (!files.has(`images/${name}/Dockerfile`)) {
        refuse(`images/${name} has no Dockerfile`, 'An image is a folder images/NAME/ with a file called Dockerfile.');
      } else if (!/^[a-z0-9]+([._-][a-z0-9]+)*$/.test(name) || !PART_NAME.test(name)) {
        refuse(`"${name}" cannot name an image`, 'Use lower-case letters and digits, with single . _ or - between.');
      } else if (rest.join('/') === 'Dockerfile') features.images.push(name);
    },
    hooks({ parts: [feature = '', ...rest], refuse, runs }, features, spec) {
      const [moment, has] = [rest.join('/'), hookable(features, spec)];
      if (!has.has(feature)) refuse(`there is no feature "${feature}" to hook`, didYouMean(feature, [...has.keys()]));
      else if (!has.get(feature))
        refuse(
          `hooks/${feature}/ would never run: this module has no ${feature}`,
          'Remove the hook, or add the feature.',
        );
      else if (moment !== 'before' && moment !== 'after')
        refuse(`hooks/${feature}/ has no "${moment}"`, didYouMean(moment, ['before', 'after']));
      else slot(features.hooks, feature, { before: false, after: false })[moment] = runs(moment);
    },
  } satisfies Record<string, Finder>),
);

function hookable(features: Features, spec: ModuleSpec): Map<string, boolean> {
  const { files, config, capabilities, jobs, images, migrations, provisionMigrations, provisioner, daemon } = features;
  const { packages, containers, firewall } = spec;
  const lists = { packages, files, config, containers, capabilities, jobs, images, firewall };
  return new Map([
    ...Object.entries(lists).map(([name, found]) => [name, Object.keys(found).length > 0] as const),
    ['daemon', daemon],
    ['migrations', migrations.length + Object.keys(provisionMigrations).length > 0],
    ['provisioner', Object.values(provisioner).includes(true)],
  ]);
}

function addTarget({ refuse }: Entry, path: string, found: string[]): void {
  const target = path.replace(/\.liquid$/, '');
  if (/(^|\/)\.{0,2}$/.test(target)) refuse(`"${path}" leaves no name for the file`, 'Rename it.');
  else if (target !== path && found.includes(target)) refuse(`${target} is both a file and a template`, 'Remove one.');
  else found.push(path);
}

function addProgram({ parts: [name, ...deeper], refuse, runs }: Entry, folder: string, found: string[]): void {
  if (deeper.length > 0)
    refuse(`${folder}/${name} is a folder`, `Each is one executable file, directly in ${folder}/.`);
  else if (runs(name)) found.push(name);
}

function addMigration({ refuse, runs }: Entry, name: string, found: string[]): void {
  const twin = found.find((other) => parseInt(other, 10) === parseInt(name, 10));
  if (!/^\d{1,15}-./.test(name)) refuse(`the migration "${name}" has no number`, 'Name it as in 001-create-tables.');
  else if (twin)
    refuse(`the migrations ${twin} and ${name} have the same number`, 'Renumber the one that has not run.');
  else if (runs(name)) found.push(name);
}

function canRun(path: string, name: string | undefined, content: Content, refuse: Entry['refuse']): boolean {
  if (!PART_NAME.test(name ?? '')) {
    refuse(`${JSON.stringify(name)} cannot name a program`, 'Use up to 63 letters, digits and the characters _ . -');
    return false;
  }
  // It stays a feature, so that nothing else is blamed for its absence.
  if (!content.runnable) refuse(`${path} cannot be run: it has no #! line`, 'Start it with one, such as #!/bin/sh.');
  return true;
}

function strayFix(name: string): string {
  if (FINDERS.has(name)) return `${name} must be a folder.`;
  if (name === 'Dockerfile') return 'Move it to images/NAME/Dockerfile.';
  const resource = /\.(ya?ml|json)$/.test(name) ? "If it is a resource, move it out of the module's folder. " : '';
  return `${resource}A file for the machine goes under files/, and one for a container under config/CONTAINER/.`;
}

function slot<Value>(record: Record<string, Value>, key: string, empty: NoInfer<Value>): Value {
  return Object.hasOwn(record, key) ? record[key]! : (record[key] = empty);
}
