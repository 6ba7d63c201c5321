import { chmodSync, mkdirSync, readdirSync } from 'node:fs';
import { codeOf, Failure, messageOf } from '../../../resources/failure.ts';
import { callControl } from '../../protocol/rpc/control.ts';
import { lockState } from '../../platform/lock.ts';

const ours = /^(keys|records|spare|content|journal|run|store\.json|lost\+found)$/;

/** Keeps out a second `mesh up`, and a restore. Gives a way to let go. */
export async function lockSupervisor(state: string): Promise<() => void> {
  const running = new Failure(
    `\`mesh up\` is already running on ${state}.`,
    '`mesh ps` shows its processes. Stop it first, or give another mesh its own --state.',
  );
  const release = await lockState(state, 'supervisor').catch((error: unknown) => {
    throw codeOf(error) === 'LOCKED' ? running : error;
  });
  // The lock does not reach into another network namespace, but the socket in the folder does.
  const io = { signal: AbortSignal.timeout(2000) };
  const answers = await callControl(state, 'supervisor', 'listen', {}, io).then(
    Boolean,
    (error) => codeOf(error) === 'CANCELLED',
  );
  if (!answers) return release;
  release();
  throw running;
}

/** A folder that holds other things too keeps its mode. What we put in it is private all the same. */
export function makePrivate(state: string): void {
  try {
    mkdirSync(state, { recursive: true, mode: 0o700 });
    if (readdirSync(state).every((name) => ours.test(name))) chmodSync(state, 0o700);
  } catch (error) {
    throw new Failure(
      `${state} cannot be used for the state: ${messageOf(error)}.`,
      'Choose a folder of your own with --state.',
    );
  }
}
