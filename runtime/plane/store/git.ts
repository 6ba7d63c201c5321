import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { StoreStatus } from '../../../resources/records/resource.ts';

const finish = (verb: string): [string, string] => [
  `a git ${verb} is in progress`,
  `Finish it, or run \`git ${verb} --abort\`.`,
];

/** What git keeps in its folder for as long as the work tree is between two commits. */
const MARKERS = new Map<string, [cause: string, fix: string]>([
  ['rebase-merge', finish('rebase')],
  ['rebase-apply', ['a git rebase or am is in progress', 'Finish it, or abort it.']],
  ['MERGE_HEAD', finish('merge')],
  ['CHERRY_PICK_HEAD', finish('cherry-pick')],
  ['REVERT_HEAD', finish('revert')],
  ['sequencer', ['a git cherry-pick or revert of several commits is in progress', 'Finish it, or abort it.']],
  ['BISECT_START', ['a git bisect is in progress', 'End it with `git bisect reset`.']],
  ['index.lock', ['git is at work in the store', 'Let it finish. If no git is running, delete FILE.']],
]);

export interface GitView {
  busy?: NonNullable<StoreStatus['paused']>;
  /** Differs between two views if an operation ran from start to end between them. */
  stamp: string;
  /** When the last one ended. */
  endedAt: number;
}

/** Looks at the repository that the store is in, and at the checkouts inside it. It runs no git. */
export function lookAtGit(store: string, checkouts: Iterable<string>): GitView {
  const folders = new Set([
    enclosing(realpathSync(store)),
    ...[...checkouts].map((path) => gitFolderOf(join(store, path))),
  ]);
  let [stamp, endedAt] = ['', 0];
  for (const folder of [...folders].filter((each) => each !== undefined)) {
    for (const [marker, [cause, fix]] of MARKERS) {
      const path = join(folder, marker);
      if (existsSync(path))
        return {
          stamp,
          endedAt,
          busy: { message: `No edit is admitted, because ${cause}.`, fix: fix.replace('FILE', () => path) },
        };
    }
    const index = existsSync(join(folder, 'index')) ? statSync(join(folder, 'index')) : undefined;
    stamp += `${index?.ino} ${index?.ctimeMs};`;
    endedAt = Math.max(endedAt, index?.ctimeMs ?? 0);
  }
  return { stamp, endedAt };
}

function enclosing(folder: string): string | undefined {
  return gitFolderOf(folder) ?? (dirname(folder) === folder ? undefined : enclosing(dirname(folder)));
}

/** In a linked work tree or a submodule, .git is a file that says where the folder is. */
function gitFolderOf(checkout: string): string | undefined {
  const path = join(checkout, '.git');
  if (!existsSync(path)) return undefined;
  if (statSync(path).isDirectory()) return path;
  const target = /^gitdir: (.*)$/m.exec(readFileSync(path, 'utf8'))?.[1];
  return target === undefined ? undefined : resolve(checkout, target);
}
