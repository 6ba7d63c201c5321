import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { Failure } from '../../../../resources/failure.ts';
import type { Api } from '../../../protocol/api/client.ts';
import type { Location } from '../../../protocol/location.ts';

/** An imported assignment, in a running mesh. */
export interface Subject extends Location {
  api: Api;
  name: string;
  node: string;
}

/** What stands between an assignment and being ready. */
export interface Obstacle {
  /** Waiting longer cannot help. */
  blocked: boolean;
  text: string;
}

const SLICE = 3000;

/** Waits for the assignment as it is now written, and gives up early once its rollout has failed. */
export async function untilReady(subject: Subject, timeout: number, signal?: AbortSignal): Promise<void> {
  const { api, name: assignment, node } = subject;
  const deadline = performance.now() + timeout;
  for (let hopeless = 0; ;) {
    const obstacle = await look(subject, signal);
    signal?.throwIfAborted();
    if (!obstacle) return;
    const { failed } = await api.call('GET /v1/assignments/{assignment}/rollout', { assignment, node });
    // The first verdict may rest on a port that the old container has only just let go of.
    hopeless = failed || obstacle.blocked ? hopeless + 1 : 0;
    if (hopeless > 1 || performance.now() > deadline) throw new Failure(obstacle.text, undefined, 1);
  }
}

/** `mesh wait` in a process of its own, which can be ended at any moment. Gives what stands in the way. */
export async function look({ store, state, name }: Subject, cancelSignal?: AbortSignal): Promise<Obstacle | undefined> {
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
  return failed
    ? {
        blocked: stderr.startsWith('mesh: It will not'),
        text: stderr.replace(/^mesh: ((It will not|Not ready).*\n)?/, ''),
      }
    : undefined;
}
