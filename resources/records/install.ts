import type { ModuleFile } from '../kinds/index.ts';
import { defineIndex } from '../sdk/stage.ts';
import { defineRecord } from '../sdk/record.ts';
import type { Registry } from './release.ts';

/** What an instance has on its machine besides containers, under the instance's key. */
export interface Install {
  /** The release whose containers may start: its packages, files, grants, images and migrations are done. */
  cleared?: string;
  /** By name, the reference to run each built image by. */
  images: Record<string, string>;
  /** Changes when a migration has run. No rollout goes back across that. */
  migrated: string;
  /** A migration needs the data to itself: containers that mount data are to stop, and stay stopped meanwhile. */
  halt?: true;
  id: string;
  /** The release that its machine's state is about. */
  revision: string;
  /** `cleared` again, once that release has been wholly up, containers included. */
  up?: string;
  /** By key, the credentials and images of this release, and of earlier ones until it is up. */
  grants: Record<string, Access>;
  builds: Record<string, Build>;
  /** The migration whose turn it is. The migration log says which instance runs it, and remembers that it is `done`. */
  migration?: Migration & { done?: true };
  /** The paths of the migrations that have run for it. */
  migrations: string[];
  /** What its host says of the copy of its data. */
  data?: {
    copy: string;
    seen?: 'present' | 'marked';
    missing?: { hold: string; message: string; fix?: string };
  };
  /** It is taking over from another node, and could start now: it is bound, and has its images. */
  standsBy?: true;
  /** Migrations that have run, and that this release lacks. They are `agreed` once that hold has been confirmed. */
  reverts?: { hold: string; ran: Pick<Migration, 'target' | 'path'>[]; agreed?: true };
  jobs: Record<string, { action: string; schedule?: string }>;
  capabilities: Record<string, { action: string }>;
}

export type InstallState =
  | 'waiting'
  | 'preparing'
  | 'installing'
  | 'building'
  | 'migrating'
  | 'starting'
  | 'installed'
  | 'suspended'
  | 'removing';

export const installs = defineRecord<Install>({ name: 'install', rank: 6, writer: 'installs', declaresShapes: true });
export const installsById = defineIndex(installs, ({ id }) => [id]);

export interface Migration {
  /** What it runs against: one node's state, or one provisioned resource. */
  target: string;
  /** In the module's folder. */
  path: string;
  digest: string;
  /** `<module>/<selection>`. */
  variant: string;
  /** Of the id's identity record. */
  epoch: number;
}

/** The migrations that have succeeded for an instance id, under that id. Only a purge empties it. */
export interface MigrationLog {
  epoch: number;
  /** `reverted` while its target runs a release without it. */
  ran: (Omit<Migration, 'epoch'> & { reverted?: true })[];
  /** By target, the one instance that may migrate it now. */
  runners: Record<string, string>;
}

export const migrationLogs = defineRecord<MigrationLog>({
  name: 'ledger',
  title: 'migrationLog',
  rank: 6.2,
  writer: 'installs',
  irreplaceable: true,
});

/** One user of one consumer at one provider. */
export interface Access {
  consumer: string;
  provision: string;
  providerId: string;
  node: string;
  database: string;
  user: string;
  password: { sealed: string };
  /** The round of the provider's data. */
  dataRound?: number;
}

/** Under `<provider id>.<node>.<user>`. */
export interface Grant extends Access {
  /** Rises each time that it is granted anew. */
  round: number;
  /** Whether the provider may still honour it, unless it has been purged since `epoch`. */
  open: boolean;
  epoch: number;
}

/** `dormant` is for as long as its provider is not there to ask. */
export type GrantState = 'dormant' | 'granting' | 'granted' | 'revoking' | 'revoked';

export const grants = defineRecord<Grant>({ name: 'grant', rank: 6.4, writer: 'installs', declaresShapes: true });
export const grantsByConsumer = defineIndex(grants, ({ consumer }) => [consumer]);
/** By `<provider id>.<node>`. */
export const grantsByProvider = defineIndex(grants, ({ providerId, node }) => [`${providerId}.${node}`]);
export const installsByGrant = defineIndex(installs, (install) => Object.keys(install.grants));

export interface Build {
  /** `<module>/<image>`. */
  name: string;
  /** By path in the image's folder. */
  files: Record<string, ModuleFile>;
  registry?: Registry;
}

/** One build, under a digest of its folder and of where it goes. */
export interface Image {
  name: string;
  builder: string;
  reference?: string;
}

export const images = defineRecord<Image>({ name: 'image', rank: 6.6, writer: 'installs', declaresShapes: true });
export const installsByBuild = defineIndex(installs, ({ builds }) => Object.keys(builds));
