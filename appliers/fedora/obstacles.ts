import { existsSync } from 'node:fs';
import type { MachineFacts } from '../../resources/profile.ts';
import type { Obstacle } from '../family.ts';
import type { Runner } from '../packages/manager.ts';

export const MORE_REPOSITORIES =
  'On RHEL and its rebuilds, many packages are only in EPEL (`dnf install epel-release`; on RHEL itself, see ' +
  "docs.fedoraproject.org/en-US/epel), and Caddy's makers have their own repository (`dnf copr enable @caddy/caddy`).";

export async function obstacles(
  { id, version }: MachineFacts['os'],
  root: string,
  runner: Runner,
): Promise<Obstacle[]> {
  const system = `This system (${[id, version].join(' ').trim()})`;
  const byHand = 'Install the packages of its modules yourself: the mesh uses what it finds.';
  if (existsSync(`${root}/run/ostree-booted`)) {
    return [{ message: `${system} boots from an image, to which dnf can add no package.`, fix: byHand }];
  }
  if (!existsSync(`${root}/usr/bin/dnf`) && !existsSync(`${root}/usr/bin/dnf5`)) {
    return [
      { message: `${system} has no dnf, so the mesh could install no package.`, fix: `Install dnf. Or: ${byHand}` },
    ];
  }
  if (id === 'fedora') return [];
  const found: Obstacle[] = [];
  if (await lacksCaddy(runner)) {
    found.push({
      message: `${system} has no \`caddy\` package, so it could serve no route.`,
      fix: `${MORE_REPOSITORIES} Add either, or leave this node out of the assignment that holds mesh-proxy.`,
    });
  }
  if (parseInt(version ?? '') === 8 && (await runner(['modinfo', 'wireguard'])).code !== 0) {
    found.push({
      message: `${system} has no WireGuard in its kernel, so it could not reach the other nodes.`,
      fix: "Install ELRepo's kmod-wireguard, or use release 9 or later.",
    });
  }
  return found;
}

/** Where the repositories do not answer, nothing is known. */
async function lacksCaddy(runner: Runner): Promise<boolean> {
  if ((await runner(['rpm', '--query', '--whatprovides', 'caddy'])).code === 0) return false;
  const { code, stdout } = await runner(['dnf', '--quiet', 'repoquery', 'caddy']);
  return code === 0 && !/^caddy-/m.test(stdout);
}
