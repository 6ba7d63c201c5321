import { chmod, copyFile, mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Failure, messageOf } from '../../resources/failure.ts';
import { carried } from './carried.ts';

const HOME = '/usr/local/bin/mesh';

/** Where a service finds the one file. A download may be deleted, or changed by a user. Undefined in the npm package. */
export function installedPath(): string | undefined {
  const file = carried()?.file;
  return file && (/^\/(usr|opt)\//.test(file) && !file.includes('/.') ? file : HOME);
}

/** Copies the one file to `installedPath`, unless it runs from there. */
export async function installSelf(): Promise<void> {
  const file = carried()?.file;
  if (!file || file === installedPath()) return;
  const temporary = `${dirname(HOME)}/.mesh.new`;
  try {
    await mkdir(dirname(HOME), { recursive: true });
    await rm(temporary, { force: true });
    await copyFile(file, temporary);
    await chmod(temporary, 0o755);
    await sync(temporary);
    await rename(temporary, HOME);
    await sync(dirname(HOME));
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => undefined);
    throw new Failure(`${HOME} cannot be written: ${messageOf(error)}.`, 'Correct that, and run this command again.');
  }
}

async function sync(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}
