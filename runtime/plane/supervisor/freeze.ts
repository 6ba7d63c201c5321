import { once } from 'node:events';
import { Failure } from '../../../resources/failure.ts';
import type { Call } from '../../protocol/rpc/call.ts';
import type { Child } from './child.ts';

const LONGEST = 15_000;

/**
 * Keeps every writer still for a backup of a state that never comes to rest. It says so with a line of output, and
 * ends with the caller's input, with the caller, or at its own deadline.
 */
export async function freeze(children: Child[], { stdin, stdout }: Call): Promise<void> {
  const resumes = children.map((child) => child.suspend());
  try {
    stdout.write('frozen\n');
    await once(stdin.resume(), 'end', { signal: AbortSignal.timeout(LONGEST) });
  } catch {
    throw new Failure('The state could not be read within the time that it may be held still.', 'Try again.');
  } finally {
    resumes.forEach((resume) => resume());
  }
}
