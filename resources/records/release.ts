import type { ContainerRun, Health, PublishedPort } from '../shapes/container.ts';
import type { Shape } from '../shapes/shape.ts';
import { defineRecord } from './record.ts';

/** One instance with everything resolved, under the instance's key. It stays until its install and backend have gone. */
export interface Release {
  assignment: string;
  node: string;
  id: string;
  /** Changes when anything else here does. */
  revision: string;
  suspend: boolean;
  leaving?: true;
  containers: Record<string, ReleasedContainer>;
}

export interface ReleasedContainer {
  /** Complete, but that `image` is empty where `build` names one of the install's images. */
  run: ContainerRun;
  build?: string;
  ports: PublishedPort[];
  health?: Health;
  dependsOn: string[];
  /** Its data directories and mounted config. Declare them with the container, and have it need them. */
  prerequisites: Shape[];
}

export const releases = defineRecord<Release>({ name: 'release', rank: 5, writer: 'provisions' });
