import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { backends } from '../../resources/records/backend.ts';
import { installs } from '../../resources/records/install.ts';
import { nodes } from '../../resources/records/node.ts';
import { type Release, releases } from '../../resources/records/release.ts';
import type { View } from '../../resources/sdk/stage.ts';

/** Each release waits for the level below it once. What happens there later does not take it down. */
export function awaitedDependency(view: View, release: Release): Condition | undefined {
  for (const key of release.after) {
    const [other, install] = [view.get(releases, key), view.get(installs, key)];
    if (other?.suspend) {
      return notReady(
        'DependencySuspended',
        `${release.assignment} waits for ${other.assignment}, which is suspended.`,
        {
          fix: `Remove \`suspend\` from the assignment ${other.assignment}.`,
        },
      );
    }
    if (other && !other.leaving && view.derive(isUp, key)) continue;
    const type = !other
      ? 'release'
      : install?.cleared === other.revision && !containersRun(view, key, other)
        ? 'backend'
        : 'install';
    return notReady('WaitingForDependency', `${release.assignment} waits for ${key} to be up.`, {
      waitsFor: { type, key },
    });
  }
  return undefined;
}

/** One that went back to its last good containers serves as before, and holds up nobody. */
export function isUp(view: View, key: string): boolean {
  const install = view.get(installs, key);
  if (!install || install.cleared !== install.revision || install.revision !== view.get(releases, key)?.revision)
    return false;
  return install.up === install.revision || view.document(backends, key)?.state === 'rolledBack';
}

export function containersRun(view: View, key: string, { containers, revision }: Release): boolean {
  return Object.keys(containers).length === 0 || view.derive(runningOf, key) === revision;
}

export function isLinked(view: View, node: string): boolean {
  return view.document(nodes, node)?.state === 'linked';
}

/** Only once the containers before them have drained and gone: those still use their credentials and images. */
function runningOf(view: View, key: string): string | undefined {
  const { state, value } = view.document(backends, key) ?? {};
  return state === 'running' && value?.leftovers.length === 0 ? value.running : undefined;
}
