import type { Obstacle } from '../family.ts';
import { namesIn, textOrNone } from '../profile/proc.ts';

export async function obstacles(_os: unknown, root: string): Promise<Obstacle[]> {
  const folder = `${root}/etc/apk/repositories.d`;
  const files = [`${root}/etc/apk/repositories`, ...namesIn(folder).map((name) => `${folder}/${name}`)];
  const text = files.map(textOrNone).join('\n');
  // A line that starts with a tag counts only for packages that ask for it.
  if (text.trim() === '' || /^[ \t]*[^\s#@][^#@\n]*\bcommunity\b/m.test(text)) return [];
  const message = "Alpine's `community` repository is off, and it has Podman, Caddy and wireguard-go.";
  return [{ message, fix: 'Take the # from its line in /etc/apk/repositories, or run `setup-apkrepos -c`.' }];
}
