import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { Failure } from '../../../resources/failure.ts';

const SUBMODULE = '160000';

/** Lends a copy of the store as it is in a revision. The repository, its index and its work tree stay as they are. */
export async function withRevision<T>(
  store: string,
  revision: string,
  use: (folder: string) => Promise<T>,
): Promise<T> {
  const unknown = (cause: string): Failure =>
    new Failure(
      `"${revision}" is not a folder, and ${cause}.`,
      'Name a folder of resource files, or a revision such as HEAD~1 or main.',
    );
  const git = (args: string[], cwd = store, env = {}) =>
    execa('git', args, { cwd, env, stdin: 'ignore', reject: false });
  const repository = await git(['rev-parse', '--absolute-git-dir', '--show-prefix']);
  if (repository.failed)
    throw unknown(repository.code === 'ENOENT' ? 'git cannot be run' : `the store ${store} is in no git repository`);
  const [gitFolder = '', prefix = ''] = repository.stdout.split('\n');
  const root = await git(['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{tree}`]);
  if (root.failed) throw unknown("the store's repository has no such revision");
  const tree = `${root.stdout}:${prefix}`;
  const listed = await git(['ls-tree', '-r', '--full-tree', tree]);
  if (listed.failed)
    throw new Failure(`The revision ${revision} has no folder ${prefix}.`, 'Name one in which the store exists.');
  const submodule = listed.stdout
    .split('\n')
    .find((line) => line.startsWith(SUBMODULE))
    ?.split('\t')[1];
  if (submodule) {
    throw new Failure(
      `In ${revision}, ${submodule} is a submodule, whose files are not in the revision.`,
      'Check the revision out elsewhere, with its submodules, and name that folder.',
    );
  }

  const scratch = mkdtempSync(join(tmpdir(), 'mesh-diff-'));
  try {
    const folder = join(scratch, 'store');
    mkdirSync(folder);
    const env = { GIT_DIR: gitFolder, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(scratch, 'index') };
    for (const args of [
      ['read-tree', tree],
      ['checkout-index', '--all'],
    ]) {
      const { failed, stderr } = await git(args, folder, env);
      if (failed)
        throw new Failure(`git could not read ${revision}: ${stderr}`, 'Check it out elsewhere, and name that folder.');
    }
    return await use(folder);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
