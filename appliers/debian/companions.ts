import type { MachineFacts } from '../../resources/profile.ts';
import { run } from '../program.ts';

/** Debian split Docker's command off in 13. Testing and unstable have no version. */
export function dockerPackages({ id, version }: MachineFacts['os']): Record<string, string[]> | undefined {
  const isSplit = ['debian', 'raspbian'].includes(id) && !(parseInt(version ?? '', 10) < 13);
  return isSplit ? { 'docker.io': ['docker.io', 'docker-cli'] } : undefined;
}

/**
 * The names, and what Debian only recommends although they are of little use without it. Which release split Docker's
 * command and BuildKit off differs among Debian's kin, so the archive is asked.
 */
export async function withCompanions(names: string[]): Promise<string[]> {
  if (!names.includes('docker.io')) return names;
  const [relations, offers] = await Promise.all([
    run(['apt-cache', 'depends', 'docker.io']),
    run(['apt-cache', 'policy', 'docker-cli', 'docker-buildx']),
  ]);
  const missing = [...offers.stdout.matchAll(/^(\S+):\n\s+Installed: \(none\)\n\s+Candidate: [^(]/gm)];
  const isSplit = /^\s*\|?(Recommends|Suggests): docker-cli$/m.test(relations.stdout);
  return [
    ...new Set([...names, ...missing.map(([, name]) => name!).filter((name) => name !== 'docker-cli' || isSplit)]),
  ];
}
