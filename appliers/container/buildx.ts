import { existsSync } from 'node:fs';

export const BUILDX_PATHS = [
  '/root/.docker',
  '/usr/local/lib/docker',
  '/usr/local/libexec/docker',
  '/usr/lib/docker',
  '/usr/libexec/docker',
].map((folder) => `${folder}/cli-plugins/docker-buildx`);

/** The package that would bring Docker's buildx, where it is missing. `ownPackage` is the distribution's. */
export function missingBuildx(ownPackage = 'docker-buildx'): string | undefined {
  if (BUILDX_PATHS.some((path) => existsSync(path))) return undefined;
  if (existsSync('/var/lib/dpkg/info/docker-ce-cli.list')) return 'docker-buildx-plugin';
  return ownPackage;
}
