import { rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { namesIn } from '../../appliers/profile/proc.ts';
import { Failure } from '../../resources/failure.ts';
import { hostPaths } from '../../resources/paths.ts';

/** Where a host keeps what is its own. */
export interface HostPaths {
  /** The prefix of every path: empty on a whole host. */
  root: string;
  state: string;
  membership: string;
  /** The secret of a join that has been asked for and not answered. */
  joining: string;
  desired: string;
  inventory: string;
  content: string;
  /** What installing the host's own service has to undo. */
  service: string;
}

export function pathsOf(folder?: string): HostPaths {
  const root = folder === undefined ? '' : resolve(folder).replace(/\/$/, '');
  const state = root + hostPaths.state;
  const file = (name: string): string => join(state, `${name}.json`);
  return {
    root,
    state,
    membership: file('identity'),
    joining: file('joining'),
    desired: file('desired'),
    inventory: file('inventory'),
    content: join(state, 'content'),
    service: file('service'),
  };
}

export function spareOf(path: string): string {
  return path.replace(/\.json$/, '.spare.json');
}

/** What a host that was killed in the middle of a write left behind. It may hold secrets. */
export function removeUnfinished({ root, state }: HostPaths): void {
  for (const folder of [state, dirname(root + hostPaths.tlsKey)]) {
    const drafts = namesIn(folder).filter((name) => /^\.[0-9a-f]+\.tmp$/.test(name));
    for (const name of drafts) rmSync(join(folder, name), { force: true });
  }
}

export function requirePrivilege({ root }: HostPaths, what: string): void {
  if (root !== '' || process.getuid?.() === 0) return;
  throw new Failure(
    `${what} needs root.`,
    'Run it with sudo. To try a host without privileges, use `mesh host --root DIR`.',
  );
}
