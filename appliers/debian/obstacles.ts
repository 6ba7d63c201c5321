import type { MachineFacts } from '../../resources/profile.ts';
import type { Obstacle } from '../family.ts';
import type { Runner } from '../packages/manager.ts';
import { namesIn } from '../profile/proc.ts';

/** The first version of each that has a `caddy`. */
const CADDY_SINCE: Record<string, number> = { debian: 12, raspbian: 12, ubuntu: 23 };

export async function obstacles(
  { id, version }: MachineFacts['os'],
  root: string,
  runner: Runner,
): Promise<Obstacle[]> {
  const { code, stdout } = await runner(['apt-cache', 'policy', 'caddy']);
  if (code !== 0 || /^\s*(Installed|Candidate): [^(]/m.test(stdout)) return [];
  // A machine that has never fetched its index knows of no package at all.
  const hasIndex = namesIn(`${root}/var/lib/apt/lists`).some((name) => /_Packages(\.\w+)?$/.test(name));
  if (!hasIndex && !(parseInt(version ?? '') < (CADDY_SINCE[id] ?? 0))) return [];
  const message = `This system (${[id, version].join(' ').trim()}) has no \`caddy\` package, so it could serve no route.`;
  const fix =
    "Add Caddy's own apt repository (caddyserver.com/docs/install) and run `apt-get update`, " +
    'or leave this node out of the assignment that holds mesh-proxy.';
  return [{ message, fix }];
}
