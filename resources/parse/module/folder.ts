import { posix } from 'node:path';
import type { Digest } from '../../digest.ts';
import type { Variant } from '../../kinds/index.ts';
import { DNS_LABEL } from '../../schema/words.ts';
import { documentsOf, type Source } from '../documents.ts';
import { guessResources } from '../guess.ts';
import { LIMITS } from '../limits.ts';
import { isManifest } from '../paths.ts';
import { type Problem, startOf } from '../problem.ts';
import { type Reading, resourceOf } from '../resource.ts';
import { contentOf, type FolderFile } from './content.ts';
import { type Layer, selectionOf } from './selection.ts';
import { variantOf } from './variant.ts';

export interface ModuleFolder {
  /** Relative to the store. */
  folder: string;
  /** By path in the folder. One of them is its module.yaml. */
  files: Map<string, FolderFile>;
  builtIn: boolean;
  /** What went wrong in reading it. */
  problems: Problem[];
}

export interface ModuleReading extends Reading {
  blobs: Map<Digest, Uint8Array>;
}

/** Reads a module with all its selections. It is good as a whole, or not at all. */
export function parseModuleFolder({ folder, files, builtIn, problems: unread }: ModuleFolder): ModuleReading {
  const problems = [...unread];
  const texts: string[] = [];
  const { base, selections } = layersOf(folder, files, problems, texts);
  const { source } = base;
  const manifest = posix.join(folder, [...files.keys()].find(isManifest) ?? 'module.yaml');
  if (!source && problems.length === 0) {
    const fix = 'Give it at least `apiVersion: mesh/v1`, `kind: Module` and `metadata: {name: NAME}`.';
    problems.push({ ...startOf(manifest), message: 'this file makes its folder a module, but is empty', fix });
  }
  const resource = source && resourceOf(source, problems);
  if (resource && resource.kind !== 'Module') {
    const message = `module.yaml makes its folder a module, so it cannot hold a ${resource.kind}`;
    problems.push({ ...source.placeOf(['kind']), message, fix: 'Rename the file, or write `kind: Module`.' });
  }
  if (resource?.kind === 'Module' && source && unread.length === 0) {
    const { name, spec } = resource;
    const before = problems.length;
    const variant = variantOf({ name, spec, at: ['spec'], source, files: base.files }, problems);
    const variants: Record<string, Variant> = {};
    for (const [selection, layer] of problems.length === before ? selections : []) {
      const own: Problem[] = [];
      const laid = selectionOf(name, { ...base, source }, layer, own);
      if (laid) variants[selection] = laid;
      problems.push(
        ...own.map((problem) => ({ ...problem, message: `in selection ${selection}, ${problem.message}` })),
      );
    }
    if (problems.length === 0) {
      const contents = [base, ...selections.values()].flatMap((layer) => [...layer.files.values()]);
      const resources = [{ ...resource, content: { builtIn, base: variant, selections: variants } }];
      return { resources, problems: [], blobs: new Map(contents.map(({ blob, bytes }) => [blob, bytes])) };
    }
  }
  const resources = resource ? [{ kind: resource.kind, name: resource.name }] : texts.flatMap(guessResources);
  const first = problems.slice(0, LIMITS.problemsPerFile);
  return { resources: [], problems: first.map((problem) => ({ ...problem, resources })), blobs: new Map() };
}

/** Sorts the files into the module itself and its selections. `texts` gets the documents of its own module.yaml. */
function layersOf(folder: string, files: Map<string, FolderFile>, problems: Problem[], texts: string[]) {
  const base: Layer = { source: undefined, files: new Map() };
  const selections = new Map<string, Layer>();
  for (const [full, found] of files) {
    const file = posix.join(folder, full);
    const refuse = (message: string, fix: string): number => problems.push({ ...startOf(file), message, fix });
    const [, name, below] = /^selections\/([^/]+)\/(.+)$/s.exec(full) ?? [];
    const path = below ?? full;
    if (name && !selections.has(name)) {
      if (!DNS_LABEL.test(name))
        refuse(`"${name}" cannot name a selection`, 'Use lower-case letters, digits and hyphens.');
      if (selections.size === LIMITS.selections)
        refuse(`a module may have ${LIMITS.selections} selections, the limit`, 'Split it.');
      selections.set(name, { source: undefined, files: new Map() });
    }
    const layer = name ? selections.get(name)! : base;
    if (isManifest(path)) {
      if (layer.source) refuse('this folder has two module files', 'Keep module.yaml, and remove the other.');
      layer.source = manifestOf(file, found.bytes, problems, name ? [] : texts);
    } else if (isAside(path)) continue;
    else if (path.startsWith('selections/')) {
      refuse(
        name ? 'a selection has no selections of its own' : 'a selection is a folder',
        'Move this into selections/NAME/.',
      );
    } else layer.files.set(path, contentOf(path, file, found, problems));
  }
  return { base, selections: new Map([...selections].slice(0, LIMITS.selections)) };
}

function manifestOf(file: string, bytes: Uint8Array, problems: Problem[], texts: string[]): Source | undefined {
  let source: Source | undefined;
  for (const document of documentsOf(file, bytes)) {
    texts.push(document.text);
    if ('problem' in document) problems.push(document.problem);
    else if (!source) source = document;
    else {
      const fix = "Move this one to a file outside the module's folder.";
      problems.push({ ...document.placeOf([]), message: 'module.yaml holds one document, the Module', fix });
    }
  }
  return source;
}

/** For people and their tools, not for nodes. Under the folders that are copied whole, every file counts. */
function isAside(path: string): boolean {
  if (/^(files|config\/[^/]+|(images|data)\/[^/]+)\//.test(path)) return false;
  const name = posix.basename(path);
  const note =
    /^(readme|licen[cs]e|copying|notice|changelog|authors)([.-]|$)/i.test(name) &&
    (name === path || name.endsWith('.md'));
  return name.startsWith('.') || note || (name === path && name.endsWith('.md'));
}
