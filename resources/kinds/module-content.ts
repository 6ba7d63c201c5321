import type { Digest } from '../digest.ts';
import type { ModuleSpec } from '../schema/module.ts';

export interface ModuleFile {
  blob: Digest;
  size: number;
  executable: boolean;
}

/** What a module's folder was found to contain. */
export interface Features {
  /** Relative to files/, with `.liquid` still on. */
  files: string[];
  /** By container, relative to config/<container>/, with `.liquid` still on. */
  config: Record<string, string[]>;
  /** The data directories whose first content is under data/<name>/. */
  data?: string[];
  daemon: boolean;
  capabilities: string[];
  jobs: string[];
  /** Relative to migrations/, in the order in which they run. */
  migrations: string[];
  /** By provision, relative to migrations/<provision>/, in the order in which they run. */
  provisionMigrations: Record<string, string[]>;
  provisioner: { grant: boolean; revoke: boolean; purge: boolean };
  images: string[];
  /** By feature. */
  hooks: Record<string, { before: boolean; after: boolean }>;
}

/** A module as it is run: by itself, or with one selection laid over it. */
export interface Variant {
  /** Its version. */
  digest: Digest;
  spec: ModuleSpec;
  /** By path in the module's folder. */
  files: Record<string, ModuleFile>;
  features: Features;
}

export interface ModuleContent {
  builtIn: boolean;
  base: Variant;
  /** Each already laid over the base, and validated. */
  selections: Record<string, Variant>;
}
