import { basename } from 'node:path';
import { pathOf } from '../installed.ts';
import { run } from '../program.ts';
import { complaint, Setback } from '../setback.ts';

/** Keeps the systemd units among a package's files from starting at boot, and gives their names. */
export async function disableUnits(files: string[]): Promise<string[]> {
  const units = files
    .filter((path) => /^(\/usr)?\/lib\/systemd\/system\/[^/@]+\.(service|socket|timer|path)$/.test(path))
    .map((path) => basename(path));
  if (units.length === 0 || !pathOf('systemctl')) return units;
  const ran = await run(['systemctl', 'disable', '--quiet', '--', ...units]);
  if (ran.code === 0) return units;
  const message = `its services could not be kept from starting at boot: ${complaint(ran)}`;
  throw new Setback({ state: 'failed', reason: 'CommandFailed', message });
}
