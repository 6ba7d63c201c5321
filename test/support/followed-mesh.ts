import { setImmediate as tick } from 'node:timers/promises';
import sinon from 'sinon';
import { silentLog } from '../../runtime/platform/log/entry.ts';
import { Follower } from '../../runtime/plane/store/follower.ts';
import { writeFiles } from './folder.ts';
import { memoryMesh } from './memory-mesh.ts';

/**
 * A mesh in memory whose store is followed as the store process does it, on a clock that only the test moves. The
 * controllers settle after each thing that is admitted, so any half of an edit has its full effect.
 */
export async function followedMesh(files, options = {}) {
  const mesh = await memoryMesh(files, options);
  const clock = sinon.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  let hint;
  const watchers = (_folder, heard) => ((hint = heard), { watch() {}, unwatch() {}, close() {} });
  const follower = new Follower(mesh.store, mesh.state, silentLog, { identity: mesh.identity, watchers });
  hint('.');
  let { revision } = mesh.state.mark('resource');

  mesh.idle = async (milliseconds) => {
    let over = false;
    clock.setTimeout(() => (over = true), milliseconds);
    while (!over) {
      clock.next();
      await tick();
      await follower.idle();
      if (revision === mesh.state.mark('resource').revision) continue;
      ({ revision } = mesh.state.mark('resource'));
      await mesh.settle();
    }
  };
  /** Saves files, and lets `gap` milliseconds pass. `also` are paths that the test has written itself. */
  mesh.write = async (changes, gap, also = []) => {
    writeFiles(mesh.store, changes);
    [...Object.keys(changes), ...also].forEach(hint);
    await mesh.idle(gap);
  };
  mesh.stop = () => follower.stop().finally(() => clock.restore());
  await mesh.idle(2000);
  return mesh;
}
