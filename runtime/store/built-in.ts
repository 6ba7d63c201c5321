import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Failure } from '../../resources/failure.ts';
import type { FolderFile } from '../../resources/parse/module/content.ts';
import { listModule, readModule } from './module-files.ts';

/** The files of each module that ships in the package, by its folder's name. Nothing else knows where they are. */
export function builtInFiles(): Map<string, Map<string, FolderFile>> {
  // This code runs from dist/ once it is bundled, and from runtime/store/ in tests.
  const folder = ['../resources/modules', '../../resources/modules']
    .map((path) => fileURLToPath(new URL(path, import.meta.url)))
    .find((path) => existsSync(path));
  if (!folder)
    throw new Failure('The built-in modules are missing from this installation.', 'Install Meshwright again.');
  const names = readdirSync(folder).filter((name) => existsSync(join(folder, name, 'module.yaml')));
  const read = (path: string): Map<string, FolderFile> => readModule(path, path, listModule(path, path));
  return new Map(names.map((name) => [name, read(join(folder, name))]));
}
