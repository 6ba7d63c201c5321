import { closeSync, fstatSync, openSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';
import { codeOf, Failure } from '../../resources/failure.ts';

/**
 * Makes this process the only `name` on a state folder, by whatever path it is reached, and gives a way to let go. The
 * lock is a socket in the abstract namespace, which the kernel frees however its holder ends.
 */
export async function lockState(state: string, name: string, timeout = 0): Promise<() => void> {
  // Held open, so that its inode's number is given to no other folder while the lock stands.
  const folder = openSync(state, 'r');
  const { dev, ino } = fstatSync(folder, { bigint: true });
  const address = `\0meshwright-${dev}-${ino}-${name}`;
  for (const deadline = performance.now() + timeout; ; await pause(50)) {
    try {
      const server = await listen(address);
      return () => void server.close(() => closeSync(folder));
    } catch (error) {
      const held = codeOf(error) === 'EADDRINUSE';
      if (held && performance.now() < deadline) continue;
      closeSync(folder);
      if (!held) throw error;
      const failure = new Failure(`Another ${name} process is running on ${state}.`, 'End it first.');
      throw Object.assign(failure, { code: 'LOCKED' });
    }
  }
}

function listen(address: string): Promise<Server> {
  return new Promise((resolve, reject) => {
    const server: Server = createServer((socket) => socket.destroy()).on('error', reject);
    server.unref().listen(address, () => resolve(server));
  });
}
