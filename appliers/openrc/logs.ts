import { open, readdir, stat, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export const LOGS = '/var/log/mesh-services';
const LIMIT = 4 * 1024 * 1024;

export async function tailOf(path: string, bytes: number): Promise<Buffer> {
  const file = await open(path, 'r').catch(() => undefined);
  if (!file) return Buffer.alloc(0);
  try {
    const position = Math.max((await file.stat()).size - bytes, 0);
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(bytes), position });
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

/** A service appends to a file that it keeps open, so a full one is copied and emptied, not renamed. */
export async function trimLogs(folder = LOGS, limit = LIMIT): Promise<void> {
  for (const entry of await readdir(folder).catch(() => [])) {
    const path = join(folder, entry);
    if (!entry.endsWith('.log') || (await stat(path)).size <= limit) continue;
    const end = await tailOf(path, limit);
    await truncate(path);
    await writeFile(`${path}.1`, end, { mode: 0o600 });
  }
}
