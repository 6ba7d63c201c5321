import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { Failure } from '../../../resources/failure.ts';
import { DNS_LABEL } from '../../../resources/schema/words.ts';
import type { Where } from '../../protocol/location.ts';
import { createIdentity, readIdentity } from '../keys/identity.ts';
import { findMesh } from './find-mesh.ts';
import { schemaFor } from './json-schema.ts';
import { loadStore } from './load.ts';
import { boundState, claimState, type Location, stateFolderOf } from './locate.ts';
import { meshFile, nodesFile, SCHEMA_FILE, type Starter, systemFile } from './starter.ts';

export interface InitOptions extends Where, Pick<Starter, 'link' | 'node'> {
  /** Default: that of the store's folder. */
  name?: string;
}

export interface Initialised extends Location {
  name: string;
  recoveryKey: string;
  /** The state was there before, and so are its key and its nodes. */
  resumed: boolean;
  /** What was written, relative to the store. */
  files: string[];
}

/** Makes a folder a store, and gives its mesh a key. It replaces no file and no key. */
export async function initStore(options: InitOptions): Promise<Initialised> {
  const store = resolve(options.store || '.');
  const existing = findMesh(store);
  if (existing) {
    const message = `${store} already has a Mesh, in ${relative(store, existing.file)}. Nothing was changed.`;
    throw new Failure(message, 'Start it with `mesh up`, or run `mesh init` in another folder.', 1);
  }
  const given = options.state ? resolve(options.state) : boundState(store);
  const name = chooseName(options.name, store, given !== undefined);
  const state = given ?? stateFolderOf(name);
  mkdirSync(store, { recursive: true });
  const { resources } = loadStore(store);
  const has = (kind: string, name?: string): boolean =>
    resources.some((it) => it.kind === kind && (name ?? it.name) === it.name);
  await claimState({ store, state });
  const before = readIdentity(state);
  const identity = before ?? (await createIdentity(state));
  const starter = { ...options, name, key: identity.recipient };
  // The Mesh comes last, so that an init that was cut short can be run again.
  const texts = {
    nodes: has('Node', options.node?.name) ? undefined : nodesFile(starter),
    system: systemFile((assignment) => has('Assignment', assignment)),
    mesh: meshFile(starter),
  };
  writeFileSync(join(store, SCHEMA_FILE), `${JSON.stringify(schemaFor(), null, 1)}\n`);
  const files = Object.entries(texts).flatMap(([stem, text]) => {
    if (text === undefined) return [];
    const file = `${firstFree(stem, (each) => existsSync(join(store, `${each}.yaml`)))}.yaml`;
    writeFileSync(join(store, file), text, { flag: 'wx', flush: true });
    return [file];
  });
  return { store, state, name, recoveryKey: identity.secretKey, resumed: before !== undefined, files: files.sort() };
}

function chooseName(asked: string | undefined, store: string, hasState: boolean): string {
  const used = (name: string): boolean => !hasState && existsSync(stateFolderOf(name));
  if (asked === undefined) {
    const own = basename(store)
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-');
    return firstFree(own.slice(0, 50).replace(/^-|-$/g, '') || 'mesh', used);
  }
  if (!DNS_LABEL.test(asked))
    throw new Failure(`"${asked}" cannot name a mesh.`, 'Use lower-case letters, digits and hyphens.');
  if (!used(asked)) return asked;
  throw new Failure(`There is already a mesh called "${asked}", in ${stateFolderOf(asked)}.`, 'Choose another --name.');
}

function firstFree(stem: string, taken: (name: string) => boolean): string {
  let name = stem;
  for (let count = 2; taken(name); count++) name = `${stem}-${count}`;
  return name;
}
