import { defineRecord } from './record.ts';

/** The mesh's certificate authority, under the one key `mesh`. */
export interface Authority {
  /** PEM. It can vouch only for names below `suffix`. */
  root: string;
  suffix: string;
  key: { sealed: string };
}

export const authorities = defineRecord<Authority>({ name: 'authority', rank: 1, writer: 'routes', precious: true });
