import type { Features, ModuleFile, ModuleSpec } from '../kinds/index.ts';
import type { ContainerCare, ContainerRun, PublishedPort } from '../shapes/container.ts';
import type { Shape } from '../shapes/shape.ts';
import type { Text } from '../shapes/text.ts';
import { defineIndex } from '../sdk/stage.ts';
import { defineRecord } from '../sdk/record.ts';

/** One instance with everything resolved, under the instance's key. It stays until its install and backend have gone. */
export interface Release {
  assignment: string;
  node: string;
  id: string;
  /** Changes when anything else here does, but for `leaving`. */
  revision: string;
  suspend: boolean;
  /** How often its data on this node has been given up for new. */
  dataRound?: number;
  /** Those that used it have gone, and it is its turn. */
  leaving?: true;
  containers: Record<string, ReleasedContainer>;
  /** `overlaid` are the paths whose files come from the selection. */
  module: { name: string; selection?: string; digest: string; overlaid?: string[] };
  /** All of the module's variables. */
  env: Record<string, Text>;
  /** By provision. */
  bindings: Record<string, ReleasedBinding>;
  /** The keys of the instances that must be up first: its dependencies, its providers and its registry. */
  after: string[];
  /** Its packages, as the node's OS names them. For the `runtime` module, the runtime's service too. */
  packages: Shape[];
  files: Shape[];
  /** Absent if the module has no executable and builds no image. */
  programs?: Programs;
  /** Where its images are published. Without it they are built on its own node. */
  registry?: Registry;
  /** For the containers that ask for one. */
  certificate?: { pem: string; request: string; renewAt: number };
}

export interface ReleasedContainer extends Omit<ContainerCare, 'pin'> {
  /** Complete, but that `image` is empty where `build` names one of the install's images. */
  run: ContainerRun;
  build?: string;
  ports: PublishedPort[];
  dependsOn: string[];
  once?: true;
  /** Another of the release's containers. */
  networkOf?: string;
  /** A digest of the files that it mounts and of its data's owners, empty for none. The first release wrote none. */
  inputs?: string;
  /** Its data directories and mounted config. Declare them with the container, and have it need them. */
  prerequisites: Shape[];
}

export interface ReleasedBinding {
  /** The provider's instance key, its id, and the last purge of that id. */
  provider: string;
  providerId: string;
  epoch: number;
  dataRound?: number;
  /** Whether the provider has a `provisioner/grant` to run first. */
  granted: boolean;
  host?: string;
  port?: number;
  database: string;
  user: string;
  password: { sealed: string };
}

export interface Programs extends Pick<ModuleSpec, 'daemon' | 'capabilities' | 'jobs' | 'migrations' | 'provisioner'> {
  features: Features;
  /** Everything but files/ and config/, by path in the module's folder. */
  files: Record<string, ModuleFile>;
  firewall: ModuleSpec['firewall'];
}

export interface Registry {
  /** `host:port`. */
  address: string;
  epoch: number;
  /** The root that vouches for it. */
  root: string;
}

export const releases = defineRecord<Release>({ name: 'release', rank: 5, writer: 'provisions' });

/** Where a file of the module was written, below the module's folder. */
export function writtenAt({ selection, overlaid }: Release['module'], path: string): string {
  return overlaid?.includes(path) ? `selections/${selection}/${path}` : path;
}

/** By a provider's instance key, the releases that are bound to it. */
export const consumersOf = defineIndex(releases, ({ bindings }) => [
  ...new Set(Object.values(bindings).map(({ provider }) => provider)),
]);
/** By an instance's key, the releases that come up after it and go before it. */
export const usersOf = defineIndex(releases, ({ after }) => after);
export const releasesById = defineIndex(releases, ({ id }) => [id]);
