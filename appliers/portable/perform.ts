import { randomUUID } from 'node:crypto';
import type { ActionShape } from '../../resources/shapes/shape.ts';
import { plainText } from '../../resources/shapes/text.ts';
import type { Machine } from '../applier.ts';
import { loginOf } from './accounts.ts';
import { commandBelow, endMarked, type Outcome, spawnGroup, type SpawnOptions } from './spawn.ts';

export const DEFAULT_TIMEOUT = 600_000;

/** A command line that reaches into a container, with what it needs in its environment. */
export interface Passage {
  argv: string[];
  env: Record<string, string>;
  close(): Promise<void>;
}

/** What actions and directories need of the machine's runtime. */
export interface Containers {
  /** `docker`, `podman` or empty. */
  runtime(): Promise<string>;
  enter(action: ActionShape, command: string[], progress?: (reason: string, message: string) => void): Promise<Passage>;
  isDeclared(role: string): boolean;
  /** Stops our containers that have their data in one of these folders. */
  stopUsersOf(paths: string[]): Promise<void>;
}

export interface PerformOptions extends SpawnOptions {
  progress?(reason: string, message: string): void;
}

/** Runs one of an action's commands, in the action's place and with its environment. */
export async function perform(
  machine: Machine,
  containers: Containers,
  action: ActionShape,
  command: string[],
  options: PerformOptions,
): Promise<Outcome> {
  const timeout = action.timeout ?? DEFAULT_TIMEOUT;
  if (action.in) {
    const enter = (mark: Record<string, string>): Promise<Passage> =>
      containers.enter({ ...action, env: { ...action.env, ...options.env, ...mark } }, command, options.progress);
    return through(enter, ({ argv, env }) => spawnGroup(argv, { ...options, timeout, env }), options.signal);
  }
  const login = action.user === undefined ? undefined : await loginOf(action.user);
  const env = {
    ...login?.env,
    ...Object.fromEntries(Object.entries(action.env ?? {}).map(([name, text]) => [name, plainText(text)])),
    ...options.env,
    MESH_ROOT: machine.root,
    MESH_NODE: machine.node,
    MESH_RUNTIME: await containers.runtime(),
  };
  return spawnGroup(commandBelow(machine.root, command), {
    ...options,
    ...login,
    env,
    timeout,
    cwd: machine.root || '/',
  });
}

/** Runs something in a container. `enter` gives it the variables by which it is found there, if it has to be ended. */
export async function through(
  enter: (mark: Record<string, string>) => Promise<Passage>,
  spawn: (passage: Passage) => Promise<Outcome>,
  signal?: AbortSignal,
): Promise<Outcome> {
  const id = randomUUID();
  const passage = await enter({ MESH_RUN: id });
  const end = (): void => endMarked('MESH_RUN', id);
  // At once, since a host that is stopping does not wait.
  signal?.addEventListener('abort', end);
  try {
    const outcome = await spawn(passage);
    if (outcome.timedOut || signal?.aborted) end();
    return outcome;
  } finally {
    signal?.removeEventListener('abort', end);
    await passage.close();
  }
}
