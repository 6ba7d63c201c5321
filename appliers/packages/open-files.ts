import { readdir, readlink } from 'node:fs/promises';

/** Whether any process has this file open, as the holder of a lock does. */
export async function isOpen(path: string): Promise<boolean> {
  for (const pid of (await readdir('/proc')).filter((entry) => /^\d+$/.test(entry))) {
    for (const descriptor of await readdir(`/proc/${pid}/fd`).catch(() => [])) {
      if ((await readlink(`/proc/${pid}/fd/${descriptor}`).catch(() => '')) === path) return true;
    }
  }
  return false;
}
