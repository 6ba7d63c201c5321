import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Failure } from '../../../resources/failure.ts';
import type { FolderFile } from '../../../resources/parse/module/content.ts';
import { carriedModules } from '../../packaging/carried.ts';
import { listModule, readModule } from './module-files.ts';

/** The files of each module that ships with the product, by its folder's name. */
export function builtInFiles(): Map<string, Map<string, FolderFile>> {
  return carriedModules() ?? packagedModules();
}

function packagedModules(): Map<string, Map<string, FolderFile>> {
  // This code runs from dist/ once it is bundled, and from its source in tests.
  const folder = ['../resources/modules', '../../../resources/modules']
    .map((path) => fileURLToPath(new URL(path, import.meta.url)))
    .find((path) => existsSync(path));
  if (!folder)
    throw new Failure('The built-in modules are missing from this installation.', 'Install Meshwright again.');
  const names = readdirSync(folder).filter((name) => existsSync(join(folder, name, 'module.yaml')));
  return new Map(names.map((name) => [name, readWhole(join(folder, name))]));
}

/** A module with a file missing would take that file off every node. */
function readWhole(path: string): Map<string, FolderFile> {
  const listing = listModule(path, path);
  const files = readModule(path, path, listing);
  const [problem] = listing.problems;
  if (problem) throw new Failure(`${problem.file}: ${problem.message}.`, 'Install Meshwright again.');
  return files;
}
