import { codeOf } from '../../../resources/failure.ts';
import type { Exited } from '../../protocol/link/host-calls.ts';
import type { CallIo } from '../../protocol/rpc/control.ts';

/** Gives a remote program this process's streams and exit code. Ctrl-C ends it too. */
export async function attach(start: (io: CallIo) => Promise<Exited>, stdin: boolean): Promise<void> {
  const interrupted = new AbortController();
  const interrupt = (): void => interrupted.abort();
  process.once('SIGINT', interrupt);
  try {
    const io = { stdin: stdin ? process.stdin : undefined, stdout: process.stdout, stderr: process.stderr };
    process.exitCode = (await start({ ...io, signal: interrupted.signal })).exitCode;
  } catch (error) {
    if (codeOf(error) !== 'CANCELLED' || !interrupted.signal.aborted) throw error;
    process.exitCode = 130;
  } finally {
    process.off('SIGINT', interrupt);
    // Input that the program never read would keep this process alive.
    if (stdin) process.stdin.destroy();
  }
}
