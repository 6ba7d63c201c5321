import { declarations, type Merged } from '../../../resources/records/declaration.ts';
import { typesWrittenBy } from '../../../resources/records/index.ts';
import { type Credential, credentials, type Presence, profiles } from '../../../resources/records/link.ts';
import { type Report, reports, type Request, requests } from '../../../resources/records/link.ts';
import { type Node, nodes, type Settings, settings } from '../../../resources/records/node.ts';
import { type Resource, resources } from '../../../resources/records/resource.ts';
import { requireIdentity } from '../keys/identity.ts';
import { type LinkKey, requireLinkKey } from '../keys/link-key.ts';
import { createSealer, type Sealer } from '../keys/sealer.ts';
import type { Log } from '../../platform/log/entry.ts';
import { openProcessState } from '../state/open.ts';
import type { State } from '../state/state.ts';
import { Mirror } from './mirror.ts';
import type { Session } from './session.ts';
import { Table } from './table.ts';

/** All that the link knows. */
export interface Link {
  folder: string;
  mesh: string;
  key: LinkKey;
  sealer: Sealer;
  log: Log;
  state: State;
  /** Where hosts dial when the Mesh does not say. */
  defaultAddress: string;
  tables: {
    credentials: Table<Credential>;
    profiles: Table<Presence>;
    reports: Table<Report>;
    requests: Table<Request>;
  };
  mirrors: {
    resources: Mirror<Resource<'Node'>>;
    nodes: Mirror<Node>;
    settings: Mirror<Settings>;
    declarations: Mirror<Merged>;
  };
  /** By node, its one connection. */
  sessions: Map<string, Session>;
  counts: { declarationsSent: number; joinsRefused: number; messagesRefused: number };
}

export function openLink(folder: string, defaultAddress: string, log: Log): Link {
  const { id, secretKey } = requireIdentity(folder);
  const state = openProcessState(folder, typesWrittenBy('link'));
  return {
    folder,
    mesh: id,
    key: requireLinkKey(folder),
    sealer: createSealer(secretKey),
    log,
    state,
    defaultAddress,
    tables: {
      credentials: new Table(state, credentials, log),
      profiles: new Table(state, profiles, log),
      reports: new Table(state, reports, log),
      requests: new Table(state, requests, log),
    },
    mirrors: {
      resources: new Mirror(state, resources.Node),
      nodes: new Mirror(state, nodes),
      settings: new Mirror(state, settings),
      declarations: new Mirror(state, declarations),
    },
    sessions: new Map(),
    counts: { declarationsSent: 0, joinsRefused: 0, messagesRefused: 0 },
  };
}

export function addressOf(link: Link): string {
  return link.mirrors.settings.get('mesh')?.value?.link ?? link.defaultAddress;
}

/** A Node whose file is broken keeps its last good version, and so is still there. */
export function isInStore(link: Link, node: string): boolean {
  const document = link.mirrors.resources.get(node);
  return document !== undefined && document.value?.deleted === undefined;
}
