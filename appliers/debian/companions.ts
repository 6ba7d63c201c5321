import { run } from '../program.ts';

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
