import { defineRecord } from './record.ts';

/** What an instance has on its machine besides containers, under the instance's key. */
export interface Install {
  /** The release whose containers may start: its packages, files, grants, images and migrations are done. */
  cleared?: string;
  /** By name, the reference to run each built image by. */
  images: Record<string, string>;
  /** Changes when a migration has run. No rollout goes back across that. */
  migrated: string;
}

export const installs = defineRecord<Install>({ name: 'install', rank: 6, writer: 'installs' });
