import { run } from '../program.ts';
import { atLeast, type Runtime } from './runtime.ts';

/**
 * How Podman is told to keep a network apart. `true` closes it to other isolated networks, as all of ours are, and
 * `strict` to every network. Netavark knows `strict` from 1.7, and before that fails each container that starts.
 */
export async function isolationOf(runtime: Runtime): Promise<'strict' | 'true'> {
  const { stdout } = await run(['podman', 'info', '--format={{.Host.NetworkBackendInfo.Version}}']);
  const version = /^netavark (\d[\d.]*)/.exec(stdout.trim())?.[1];
  return version && atLeast({ ...runtime, version }, 1, 7) ? 'strict' : 'true';
}
