import { codeOf, Failure } from '../../resources/failure.ts';
import { type CallIo, callControl, isNotRunning } from '../protocol/rpc/control.ts';
import type { LinkStatus } from './link.ts';
import { pathsOf } from './paths.ts';

export interface HostStatus extends LinkStatus {
  node: string;
  pid: number;
  /** The digest of the token that it joined with. */
  token?: string;
}

/** Calls the host on this machine, or under `root`. Its methods are `call`, `status`, `account`, `sweep`, `rescue` and `leave`. */
export async function callHost<Result = unknown>(
  method: string,
  params?: unknown,
  io?: CallIo,
  root?: string,
): Promise<Result> {
  try {
    return await callControl<Result>(pathsOf(root).state, 'host', method, params, io);
  } catch (error) {
    if (isNotRunning(error)) {
      const failure = new Failure(
        'No host is running on this machine.',
        'Start the service mesh-host, or join with `mesh join TOKEN`.',
      );
      throw Object.assign(failure, { code: 'NOT_RUNNING' });
    }
    if (codeOf(error) === 'EACCES') throw new Failure('Only root may call the host.', 'Run this with sudo.');
    throw error;
  }
}

/** Undefined where no host runs. One that does not answer is `hung`. */
export async function hostStatus(root?: string): Promise<HostStatus | 'hung' | undefined> {
  try {
    return await callHost<HostStatus>('status', {}, { signal: AbortSignal.timeout(5000) }, root);
  } catch (error) {
    if (codeOf(error) === 'CANCELLED') return 'hung';
    if (isNotRunning(error) || codeOf(error) === 'CONNECTION_LOST') return undefined;
    throw error;
  }
}
