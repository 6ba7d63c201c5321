import type { Command } from 'commander';
import { codeOf, Failure } from '../../resources/failure.ts';
import type { Where } from './command.ts';

/** These are about the store's files, so a copy of it is not the same to them. */
const OF_FILES = ['wait', 'confirm', 'purge', 'secret set', 'secret get'];
/** These ask or tell a mesh that exists. All others make one, or work on the folder or the machine that they are in. */
const OF_A_MESH = [
  ...OF_FILES,
  ...['describe', 'get', 'events', 'logs', 'render', 'graph', 'doctor', 'diff', 'ps', 'exec', 'run', 'call'],
  ...['token create', 'secret rotate', 'leave', 'backup', 'recovery-key'],
];
/** Given a state, only these go on to read its store. */
const READ_THE_STORE = ['diff', 'secret set', 'secret get'];

/** Points a command at the one mesh that it can mean, where its options and its folder name none. */
export async function implyMesh(command: Command): Promise<void> {
  const name = [command.parent?.parent && command.parent.name(), command.name()].filter(Boolean).join(' ');
  const where = command.opts<Where & { root?: string; asNode?: boolean }>();
  if (!OF_A_MESH.includes(name) || where.root !== undefined || where.asNode) return;
  if (where.state && (where.store || !READ_THE_STORE.includes(name))) return;
  const found = (await import('../plane/main.ts')).impliedMesh(where);
  if (!found || (found.copy && name === 'secret set')) return;
  if (found.copy && OF_FILES.includes(name)) {
    throw new Failure(
      `${found.copy} is a copy of the store ${found.store}, and the mesh follows only that.`,
      `Run this there, or pass --store ${found.store}. \`mesh diff .\` says what this copy would change.`,
    );
  }
  if (!where.state) process.stderr.write(`Using the mesh of the store ${found.store}.\n`);
  command.setOptionValue('store', found.store).setOptionValue('state', found.state);
}

/** An error that says "there is no mesh here" becomes one that says where it is. Any other stays. */
export async function withPlace(error: unknown, command: Command | undefined): Promise<unknown> {
  const where = command?.opts<Where & { root?: string; asNode?: boolean }>();
  if (!where || where.root !== undefined || where.asNode) return error;
  // These call this machine's host, which may be what does not run.
  const ofHost = command?.name() === 'call' || (command?.name() === 'rescue' && command.args.length === 0);
  if (codeOf(error) !== 'NO_MESH' && (codeOf(error) !== 'NOT_RUNNING' || ofHost)) return error;
  return (await (await import('./local/main.ts')).misplaced(where).catch(() => undefined)) ?? error;
}
