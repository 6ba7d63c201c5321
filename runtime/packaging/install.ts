import { lstatSync, readFileSync } from 'node:fs';
import { chmod, copyFile, mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Failure, messageOf } from '../../resources/failure.ts';
import { CARRIED, carried } from './carried.ts';

const HOME = '/usr/local/bin/mesh';

/** Where a service finds the one file: a download may be deleted or changed. Undefined in the npm package. */
export function installedPath(): string | undefined {
  const file = carried()?.file;
  return file && (/^\/(usr|opt)\//.test(file) && !file.includes('/.') ? file : HOME);
}

/** Only another release of the one file is ever replaced. Its launcher gives it away. */
export function checkInstallable(): void {
  const found = carried()?.file === installedPath() ? undefined : lstatSync(HOME, { throwIfNoEntry: false });
  if (!found || (found.isFile() && readFileSync(HOME).includes(CARRIED.description!))) return;
  throw new Failure(
    `${HOME} is in the way: it is another program, or was installed by npm. Nothing was changed.`,
    'If it is Meshwright, use that one. Otherwise move it, or put this file below /opt and run it from there.',
  );
}

/** Copies the one file to `installedPath`, and says whether that changed anything. */
export async function installSelf(): Promise<boolean> {
  const file = carried()?.file;
  if (!file || file === installedPath()) return false;
  checkInstallable();
  if (lstatSync(HOME, { throwIfNoEntry: false }) && readFileSync(HOME).equals(readFileSync(file))) return false;
  const temporary = `${dirname(HOME)}/.mesh.new`;
  try {
    await mkdir(dirname(HOME), { recursive: true });
    await rm(temporary, { force: true });
    await copyFile(file, temporary);
    await chmod(temporary, 0o755);
    await sync(temporary);
    await rename(temporary, HOME);
    await sync(dirname(HOME));
    return true;
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => undefined);
    throw new Failure(`${HOME} cannot be written: ${messageOf(error)}.`, 'Correct that, and run this command again.');
  }
}

async function sync(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}
