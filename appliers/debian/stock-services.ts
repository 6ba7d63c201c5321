// Debian's packages enable and start their services, and the stock Caddy, for one, would take port 80.
import { existsSync, lstatSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { pathOf } from '../installed.ts';
import { disableUnits } from '../packages/stock-units.ts';
import { run } from '../program.ts';

const POLICY = '/usr/sbin/policy-rc.d';
const ORIGINAL = `${POLICY}.before-mesh`;

/** It speaks only for our own runs, so that one left behind by a power cut changes nothing. */
const SCRIPT = `#!/bin/sh
# Written by Meshwright for as long as it installs packages.
[ -z "$MESH_INSTALLING" ] || exit 101
[ ! -x ${ORIGINAL} ] || exec ${ORIGINAL} "$@"
`;

/** `work` adds `env` to its commands' environment. */
export async function withoutStarts<T>(work: (env: Record<string, string>) => Promise<T>): Promise<T> {
  restorePolicy();
  writeFileSync(`${POLICY}.new`, SCRIPT, { mode: 0o755 });
  if (present(POLICY)) renameSync(POLICY, ORIGINAL);
  renameSync(`${POLICY}.new`, POLICY);
  try {
    return await work({ MESH_INSTALLING: '1' });
  } finally {
    restorePolicy();
  }
}

export async function disableServices(packages: string[]): Promise<void> {
  restorePolicy();
  if (packages.length === 0) return;
  const files = (await run(['dpkg-query', '--listfiles', '--', ...packages])).stdout.split('\n');
  const units = await disableUnits(files);
  for (const script of files.filter((path) => /^\/etc\/init\.d\/[^/]+$/.test(path)).map((path) => basename(path))) {
    if (pathOf('rc-update')) await run(['rc-update', '--all', 'del', script]);
    else if (!units.includes(`${script}.service`)) await run(['update-rc.d', script, 'disable']);
  }
}

function restorePolicy(): void {
  if (existsSync(POLICY) && readFileSync(POLICY, 'utf8') === SCRIPT) rmSync(POLICY);
  if (present(ORIGINAL) && !present(POLICY)) renameSync(ORIGINAL, POLICY);
}

function present(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}
