import { createReadStream, existsSync, readdirSync, statSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import fastq from 'fastq';
import { Failure } from '../../../resources/failure.ts';
import { type Request, requestKey, requests } from '../../../resources/records/link.ts';
import { settings } from '../../../resources/records/node.ts';
import { documentOf } from '../../../resources/sdk/record.ts';
import type { Where } from '../../cli/command.ts';
import { createIdentity, readIdentity } from '../keys/identity.ts';
import { openState } from '../state/open.ts';
import { RecordFiles } from '../state/records.ts';
import { replaceFile, syncFolder } from '../../platform/synced-file.ts';
import { findMesh } from '../store/find-mesh.ts';
import { claimState, locate } from '../store/locate.ts';
import { lockSupervisor, makePrivate } from '../supervisor/lock.ts';
import { type ArchivedFile, type Header, readArchive } from './archive.ts';
import { KEY_PATTERN, KEY_SOURCES, readRecoveryKey } from '../../cli/local/recovery-key.ts';
import { filesBelow, notKept } from './snapshot.ts';

export interface RestoreOptions extends Where {
  keyFile?: string;
  keyOnly?: boolean;
}

const STAGING = '.restoring';

export async function restore(file: string | undefined, options: RestoreOptions): Promise<void> {
  checkArguments(file, options);
  const { store, state } = locate(options);
  checkEmpty(state);
  const { secretKey, recipient } = await readRecoveryKey(options.keyFile, file !== '-');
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
    const header = file === undefined ? undefined : await unpack(file, secretKey, staging);
    if (!header) await createIdentity(staging, secretKey);
    await noteRestore(staging);
    await claimState({ store, state });
    // The keys go last: without them `mesh up` refuses a state that is half in place.
    const entries = readdirSync(staging).sort((a, b) => Number(a === 'keys') - Number(b === 'keys'));
    for (const name of entries) await rename(join(staging, name), join(state, name)).then(() => syncFolder(state));
    report(state, header);
  } finally {
    await rm(staging, { recursive: true, force: true });
    release();
  }
}

function checkArguments(file: string | undefined, { keyOnly = false }: RestoreOptions): void {
  if (file && KEY_PATTERN.test(file)) throw new Failure('The recovery key is never taken as an argument.', KEY_SOURCES);
  if (keyOnly === (file !== undefined)) throw new Failure('Name a backup, or pass --key-only if there is none.');
  if (file === undefined || file === '-') return;
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found || found.isDirectory())
    throw new Failure(`There is no file ${file}.`, 'Name one that `mesh backup` wrote.');
}

function checkEmpty(state: string): void {
  if (!existsSync(state) || readdirSync(state).every((name) => notKept.has(name) || name === STAGING)) return;
  throw new Failure(
    `${state} is not empty, and a restore never overwrites.`,
    `Stop the control plane and move it away (mv ${state} ${state}.old), or name an empty folder with --state.`,
  );
}

async function unpack(file: string, secretKey: string, staging: string): Promise<Header> {
  const errors: unknown[] = [];
  const write = ({ path, bytes }: ArchivedFile): Promise<unknown> =>
    replaceFile(join(staging, path), bytes).catch((error: unknown) => errors.push(error));
  const queue = fastq.promise(write, 16);
  const take = async (archived: ArchivedFile): Promise<void> => {
    const written = queue.push(archived);
    if (queue.length() > 64) await written;
  };
  const [name, input] = file === '-' ? ['stdin', process.stdin] : [file, createReadStream(file)];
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

function report(state: string, header: Header | undefined): void {
  const link = openState(state).get(settings, 'mesh')?.value?.link;
  process.stdout.write(
    header
      ? `Restored mesh ${header.mesh}, as of ${header.createdAt}, into ${state}.\n`
      : `Restored the mesh's key into ${state}.\n`,
  );
  const hosts = header
    ? `Hosts come back by themselves once it answers at ${link ?? 'its old address'}.`
    : 'Each machine must join again, and generated secrets will be new.';
  process.stderr.write(
    `Start it with \`mesh up\`. ${hosts}\nA node that runs anything else is sent nothing until \`mesh confirm\`, which shows the changes.\n`,
  );
}
