import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { Failure } from '../../../../resources/failure.ts';
import { backends } from '../../../../resources/records/backend.ts';
import { declarations } from '../../../../resources/records/declaration.ts';
import { instanceKey } from '../../../../resources/records/instance.ts';
import type { Location } from '../../../plane/store/locate.ts';
import { openState } from '../../../plane/state/open.ts';

/** An imported assignment, in a running mesh. */
export interface Subject extends Location {
  name: string;
  node: string;
}

const SLICE = 3000;

/** Waits for the assignment as it is now written, and gives up early once its rollout has failed. */
export async function untilReady(subject: Subject, timeout: number, signal?: AbortSignal): Promise<void> {
  const deadline = performance.now() + timeout;
  for (let hopeless = 0; ;) {
    const cause = await look(subject, signal);
    signal?.throwIfAborted();
    if (cause === undefined) return;
    const failed = openState(subject.state).get(backends, instanceKey(subject.name, subject.node))?.state === 'failed';
    // The first verdict may rest on a port that the old container has only just let go of.
    hopeless = failed || cause.startsWith('It will not') ? hopeless + 1 : 0;
    if (hopeless > 1 || performance.now() > deadline)
      throw new Failure(cause.replace(/^(It will not|Not ready).*\n/, ''), undefined, 1);
  }
}

/** Whether the node is still being told to run it. */
export function isDeclared({ state, name, node }: Subject): boolean {
  const shapes = openState(state).get(declarations, node)?.value?.declaration.shapes ?? [];
  return shapes.some((shape) => shape.type === 'container' && shape.role.startsWith(`${name}/`));
}

/** `mesh wait` in a process of its own, which can be ended at any moment. Gives what stands in the way. */
export async function look({ store, state, name }: Subject, cancelSignal?: AbortSignal): Promise<string | undefined> {
  const cli = fileURLToPath(new URL('cli.cjs', import.meta.url));
  const args = [
    'wait',
    `assignment/${name}`,
    '--quiet',
    `--timeout=${SLICE}ms`,
    `--store=${store}`,
    `--state=${state}`,
  ];
  const { failed, stderr } = await execa(process.execPath, [cli, ...args], {
    cancelSignal,
    reject: false,
    stdin: 'ignore',
  });
  return failed ? stderr.replace(/^mesh: /, '') : undefined;
}
