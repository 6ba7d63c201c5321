import type { OsFamily } from '../resources/os-families.ts';
import type { MachineFacts } from '../resources/profile.ts';
import type { PackageManager, Runner } from './packages/manager.ts';

/** What appliers/NAME/family.ts exports as `family`. NAME is listed in resources/os-families.ts. */
export interface Family {
  packages(): PackageManager;
  /**
   * Its packages for those of the built-in modules, by Debian's name. An empty list says that it needs none. Needed for
   * each that a module.yaml gives by OS, and for any other that has another name here.
   */
  builtInPackages?: Record<string, string[]>;
  /** More of the same, where they depend on the system's release. */
  releasePackages?(os: MachineFacts['os']): Record<string, string[]> | undefined;
  /** The package with Docker's buildx, unless that is `docker-buildx`. */
  buildxPackage?: string;
  /** Where root certificates are added, the command that takes them in, and the bundle that it writes. */
  trustStore: { anchors: string; update: string; bundle: string };
  /** The services that Podman needs, and that do not run by default. */
  podmanServices?: string[];
  /** Unless it is glibc. */
  libc?: 'musl';
  /** What would keep this machine from working as a node. `mesh join` says it before it changes anything. */
  obstacles?(os: MachineFacts['os'], root: string, runner: Runner): Promise<Obstacle[]>;
  /** What an operator should know about this machine, a sentence each. `mesh describe node` shows them. */
  notes?(root: string): string[];
  /** Words to put before the command of each service of ours on this machine. */
  servicePrefix?(root: string): string[];
}

export interface Obstacle {
  message: string;
  fix: string;
  /** No node can work with it. Any other obstacle matters only once a certain module is assigned. */
  fatal?: true;
}

/** The bundler takes in every folder that this path can mean. */
export async function loadFamily(name: OsFamily): Promise<Family> {
  // eslint-disable-next-line meshwright/imports -- every folder that it can mean is in appliers/
  return ((await import(`./${name}/family.ts`)) as { family: Family }).family;
}
