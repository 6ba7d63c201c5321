import { defineRecord } from '../sdk/record.ts';

/** The mesh's certificate authority, under the one key `mesh`. */
export interface Authority {
  /** PEM. It can vouch only for names below `suffix`. */
  root: string;
  suffix: string;
  key: { sealed: string };
  expires: number;
}

export const authorities = defineRecord<Authority>({
  name: 'authority',
  rank: 1,
  writer: 'routes',
  irreplaceable: true,
});

export interface Certificate {
  pem: string;
  expires: number;
  /** Of the root and the key that it was issued for. */
  basis: string;
}

/** What the authority has issued for a node that holds `mesh-proxy`, under the node's name. */
export interface Certificates {
  /** For the node's name and every label below it, and so for all the internal names that it serves. */
  internal: Certificate;
  /** What other proxies pin. It lasts as long as the root, so that no renewal needs two nodes to be linked at once. */
  relay: Certificate;
}

export const certificates = defineRecord<Certificates>({ name: 'certificate', rank: 3.5, writer: 'routes' });

/** A name's certificate from the ACME server, under `issuanceKey`. */
export interface Issuance {
  /** When the proxy was first told to get it. */
  since: number;
  /** Absent until the node has it. */
  expires?: number;
  issuer?: string;
}

export const issuances = defineRecord<Issuance>({
  name: 'issuance',
  rank: 8.25,
  writer: 'routes',
  declaresShapes: true,
});

export function issuanceKey(node: string, name: string): string {
  return `${node}.${name}`;
}

/** The root in a machine's trust store, under the key of an instance of the built-in `authority` module. */
export interface Trust {
  node: string;
}

export const trusts = defineRecord<Trust>({ name: 'trust', rank: 8, writer: 'routes', declaresShapes: true });
