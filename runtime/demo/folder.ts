import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../../resources/failure.ts';
import { callControl } from '../protocol/rpc/control.ts';

export interface DemoPaths {
  cli: string;
  /** The store that is copied. */
  example: string;
  /** All that the demo writes is below it. */
  folder: string;
}

/** Starts from nothing each time, but keeps the store that was last played with. Gives the variables for `mesh`. */
export async function prepareFolder({ cli, example, folder }: DemoPaths): Promise<Record<string, string>> {
  const [store, state, launcher] = [join(folder, 'store'), join(folder, 'state'), join(folder, 'mesh')];
  if (await callControl(state, 'supervisor', 'ps').then(Boolean, () => false)) {
    throw new Failure(
      `The demo in ${folder} is already running.`,
      'End it with Ctrl-C in its terminal, or go on using it.',
    );
  }
  if (existsSync(folder) && readdirSync(folder).length > 0 && !existsSync(launcher)) {
    throw new Failure(`${folder} holds something other than a demo.`, 'Move it away, or delete it.');
  }
  const env = { MESH_STORE: store, MESH_STATE: state };
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${quoted(value)}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    launcher,
    `#!/bin/sh\n${assignments.join(' ')} exec ${quoted(process.execPath)} ${quoted(cli)} "$@"\n`,
    { mode: 0o755 },
  );
  for (const name of ['state', 'machines', 'logs', 'store.previous'])
    rmSync(join(folder, name), { recursive: true, force: true });
  if (existsSync(store)) renameSync(store, join(folder, 'store.previous'));
  cpSync(example, store, { recursive: true });
  mkdirSync(join(folder, 'logs'));
  return env;
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
