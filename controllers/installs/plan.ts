import type { Release } from '../../resources/records/release.ts';
import type { ActionShape, Shape } from '../../resources/shapes/shape.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { registryTrust } from './builds.ts';
import { hook, hooked, needing } from './hooks.ts';
import { capabilitiesOf, daemonOf, jobsOf, scriptsOf } from './programs.ts';

/** A release's shapes, by the state that adds them. Migrations themselves come and go one at a time. */
export interface Plan {
  preparing: Shape[];
  installing: Shape[];
  migrating: Shape[];
  starting: Shape[];
  installed: Shape[];
  /** Once its containers run. */
  finally: Shape[];
  jobs: Record<string, ActionShape>;
  capabilities: Record<string, ActionShape>;
}

/** `folder` is the id's data folder with its identity, where it has one. */
export function planOf(view: View, release: Release, folder?: Shape): Plan {
  const hooks = (moment: 'before' | 'after', features: string[], needs?: Shape[]): Shape[] =>
    features.flatMap((feature) => hook(release, feature, moment, needs));
  const isProvisioner = ({ id }: Shape): boolean => /\/provisioner\/\w+$/.test(id) && !id.includes('/hooks/');
  const scripts = [...(folder ? [folder] : []), ...scriptsOf(release).filter(({ id }) => id !== folder?.id)];
  // A package is shared between modules, so it cannot name one module's hook as a need.
  const packages = [...release.packages, ...hooks('after', ['packages'], release.packages)];
  const files = hooked(release, 'files', release.files, packages);
  const provisioner = hooked(release, 'provisioner', scripts.filter(isProvisioner));
  const [jobs, capabilities] = [jobsOf(release), capabilitiesOf(view, release)];
  return {
    preparing: [...scripts.filter((it) => !isProvisioner(it)), ...hooks('before', ['packages'])],
    installing: [
      ...packages,
      ...files,
      ...provisioner,
      ...registryTrust(view, release),
      ...hooks('before', ['images', 'firewall'], [...packages, ...files]),
    ],
    migrating: [...hooks('after', ['images']), ...needing(hooks('before', ['migrations']), hooks('after', ['images']))],
    starting: [
      ...hooks('after', ['migrations']),
      ...hooks('before', ['containers', 'config'], hooks('after', ['migrations'])),
    ],
    installed: [
      ...hooked(release, 'daemon', daemonOf(release)),
      ...hooked(release, 'jobs', Object.values(jobs)),
      ...hooked(release, 'capabilities', Object.values(capabilities)),
    ],
    finally: hooks('after', ['containers', 'config', 'firewall']),
    jobs,
    capabilities,
  };
}
