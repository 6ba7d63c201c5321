import { existsSync, readdirSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { identityToRecipient } from 'age-encryption';
import fastq from 'fastq';
import { Failure } from '../../../resources/failure.ts';
import { type Request, requestKey, requests } from '../../../resources/records/link.ts';
import { settings } from '../../../resources/records/node.ts';
import { documentOf } from '../../../resources/sdk/record.ts';
import type { Where } from '../../protocol/location.ts';
import { createIdentity, readIdentity } from '../keys/identity.ts';
import { openState } from '../state/open.ts';
import { RecordFiles } from '../state/records.ts';
import { replaceFile, syncFolder } from '../../platform/synced-file.ts';
import { findMesh } from '../store/find-mesh.ts';
import { claimState, locate } from '../store/locate.ts';
import { lockSupervisor, makePrivate } from '../supervisor/lock.ts';
import { type ArchivedFile, type Header, readArchive } from './archive.ts';
import { filesBelow, notKept } from './snapshot.ts';

export interface RestoreSource {
  /** Without one, only the key is brought back. `name` is what a message calls it. */
  archive?: { name: string; open(): Readable };
  /** Asked for only once the state folder is known to be free. */
  readKey(): Promise<string>;
}

export interface Restored {
  state: string;
  /** Of the backup, if there was one. */
  header?: Header;
  /** Where hosts expect the control plane. */
  link?: string;
}

const STAGING = '.restoring';

export async function restore(where: Where, { archive, readKey }: RestoreSource): Promise<Restored> {
  const { store, state } = locate(where);
  checkEmpty(state);
  const secretKey = await readKey();
  const recipient = await identityToRecipient(secretKey).catch(() => {
    throw new Failure('That recovery key is mistyped or cut short.', 'Copy the whole line that `mesh init` printed.');
  });
  const mesh = findMesh(store);
  if (mesh?.key && mesh.key !== recipient) {
    throw new Failure(
      `That recovery key is not the key of the mesh in ${mesh.file}.`,
      'Check the key, and the --store.',
    );
  }
  makePrivate(state);
  const release = await lockSupervisor(state);
  const staging = join(state, STAGING);
  try {
    checkEmpty(state);
    await rm(staging, { recursive: true, force: true });
    const header = archive && (await unpack(archive.name, archive.open(), secretKey, staging));
    if (!header) await createIdentity(staging, secretKey);
    await noteRestore(staging);
    await claimState({ store, state });
    // The keys go last: without them `mesh up` refuses a state that is half in place.
    const entries = readdirSync(staging).sort((a, b) => Number(a === 'keys') - Number(b === 'keys'));
    for (const name of entries) await rename(join(staging, name), join(state, name)).then(() => syncFolder(state));
    return { state, header, link: openState(state).get(settings, 'mesh')?.value?.link };
  } finally {
    await rm(staging, { recursive: true, force: true });
    release();
  }
}

function checkEmpty(state: string): void {
  if (!existsSync(state) || readdirSync(state).every((name) => notKept.has(name) || name === STAGING)) return;
  throw new Failure(
    `${state} is not empty, and a restore never overwrites.`,
    `Stop the control plane and move it away (mv ${state} ${state}.old), or name an empty folder with --state.`,
  );
}

async function unpack(name: string, input: Readable, secretKey: string, staging: string): Promise<Header> {
  const errors: unknown[] = [];
  const write = ({ path, bytes }: ArchivedFile): Promise<unknown> =>
    replaceFile(join(staging, path), bytes).catch((error: unknown) => errors.push(error));
  const queue = fastq.promise(write, 16);
  const take = async (archived: ArchivedFile): Promise<void> => {
    const written = queue.push(archived);
    if (queue.length() > 64) await written;
  };
  const header = await readArchive(name, input, secretKey, take).finally(() => queue.drained());
  if (errors.length > 0) throw errors[0];
  // Anyone can encrypt to the mesh's public key. Only a real backup also holds the private one.
  if (readIdentity(staging)?.secretKey !== secretKey) {
    throw new Failure(
      `${name} was not written by this mesh's control plane. Nothing was restored.`,
      'Try another copy.',
    );
  }
  const paths = [...filesBelow(staging, ''), ...filesBelow(staging, 'content')];
  for (const folder of new Set(paths.map(dirname))) await syncFolder(join(staging, folder));
  return header;
}

/** It makes the control plane compare what each host has with this state before it sends that host anything. */
async function noteRestore(staging: string): Promise<void> {
  const files = new RecordFiles(staging);
  const at = Math.max(Date.now(), ...files.list(requests).map(({ value }) => (value?.at ?? 0) + 1));
  const key = requestKey('restore', 'mesh');
  const request: Request = { kind: 'restore', subject: 'mesh', at };
  await files.write([{ type: requests, key, document: documentOf(requests, key, request) }]);
}
