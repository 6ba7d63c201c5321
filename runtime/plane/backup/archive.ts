// A backup is age(gzip(lines of JSON)): a header, a line for each file, and a last line that counts them.
import { createInterface } from 'node:readline';
import { pipeline, Readable } from 'node:stream';
import type { ReadableStream as WebStream } from 'node:stream/web';
import { createGunzip, createGzip } from 'node:zlib';
import { Decrypter, Encrypter } from 'age-encryption';
import { Failure, isFailure, messageOf } from '../../../resources/failure.ts';

export const AGE_MAGIC = 'age-encryption.org/v1\n';
const FORMAT = 1;

export interface Header {
  format: number;
  mesh: string;
  createdAt: string;
}

export interface ArchivedFile {
  /** From the top of the state folder. */
  path: string;
  bytes: Buffer;
}

export async function writeArchive(recipient: string, mesh: string, files: Iterable<ArchivedFile>): Promise<Readable> {
  function* lines(): Generator<string> {
    let count = 0;
    yield `${JSON.stringify({ format: FORMAT, mesh, createdAt: new Date().toISOString() } satisfies Header)}\n`;
    for (const { path, bytes } of files) {
      count++;
      yield `${JSON.stringify({ path, data: bytes.toString('base64') })}\n`;
    }
    yield `${JSON.stringify({ files: count })}\n`;
  }
  const encrypter = new Encrypter();
  encrypter.addRecipient(recipient);
  const compressed = pipeline(Readable.from(lines()), createGzip(), () => undefined);
  return Readable.fromWeb((await encrypter.encrypt(Readable.toWeb(compressed) as ReadableStream)) as WebStream);
}

/** Hands over each file in turn. They are to be trusted only once this has resolved. */
export async function readArchive(
  name: string,
  input: Readable,
  recoveryKey: string,
  take: (file: ArchivedFile) => Promise<void>,
): Promise<Header> {
  let [header, count, counted]: [Header?, number?, number?] = [];
  for await (const line of decryptedLines(name, input, recoveryKey)) {
    if (!header) header = checkedHeader(name, line as unknown as Header);
    else if (typeof line.files === 'number') counted = line.files;
    else if (typeof line.data !== 'string' || !isInside(line.path)) throw damaged(name);
    else {
      await take({ path: line.path, bytes: Buffer.from(line.data, 'base64') });
      count = (count ?? 0) + 1;
    }
  }
  if (!header || !count || counted !== count) throw damaged(name);
  return header;
}

async function* decryptedLines(
  name: string,
  input: Readable,
  recoveryKey: string,
): AsyncGenerator<Record<string, unknown>> {
  const decrypter = new Decrypter();
  decrypter.addIdentity(recoveryKey);
  try {
    const decrypted = await decrypter.decrypt(Readable.toWeb(input) as ReadableStream);
    const text = pipeline(Readable.fromWeb(decrypted as WebStream), createGunzip(), () => undefined);
    for await (const line of createInterface({ input: text })) yield JSON.parse(line) as Record<string, unknown>;
  } catch (error) {
    if (isFailure(error)) throw error;
    if (!/no identity matched/.test(messageOf(error))) throw damaged(name);
    throw new Failure(
      `That recovery key does not open ${name}.`,
      'Use the one that `mesh init` printed for this mesh.',
    );
  }
}

function checkedHeader(name: string, header: Header): Header {
  if (typeof header.format !== 'number') throw damaged(name);
  if (header.format <= FORMAT) return header;
  throw new Failure(
    `${name} is in format ${header.format}, and this release reads up to format ${FORMAT}. Nothing was restored.`,
    'Run the release of Meshwright that wrote it, or a later one.',
  );
}

function isInside(path: unknown): path is string {
  return typeof path === 'string' && path.split('/').every((part) => part !== '' && !part.startsWith('.'));
}

function damaged(name: string): Failure {
  return new Failure(`${name} is cut short, damaged or not a backup. Nothing was restored.`, 'Try another copy.');
}
