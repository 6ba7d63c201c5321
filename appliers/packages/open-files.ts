import { readdir, readFile, readlink, realpath } from 'node:fs/promises';

/** Whether any process has this file open. */
export async function isOpen(path: string): Promise<boolean> {
  return (await descriptorsOf(path)).length > 0;
}

/** Whether any process holds a kernel lock on this file. */
export async function isLocked(path: string): Promise<boolean> {
  for (const { pid, descriptor } of await descriptorsOf(path)) {
    if (/^lock:/m.test(await readFile(`/proc/${pid}/fdinfo/${descriptor}`, 'utf8').catch(() => ''))) return true;
  }
  return false;
}

async function descriptorsOf(path: string): Promise<{ pid: string; descriptor: string }[]> {
  const target = await realpath(path).catch(() => undefined);
  if (!target) return [];
  const found = [];
  for (const pid of (await readdir('/proc')).filter((entry) => /^\d+$/.test(entry))) {
    for (const descriptor of await readdir(`/proc/${pid}/fd`).catch(() => [])) {
      if ((await readlink(`/proc/${pid}/fd/${descriptor}`).catch(() => '')) === target) found.push({ pid, descriptor });
    }
  }
  return found;
}
