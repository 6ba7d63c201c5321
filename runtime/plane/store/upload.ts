// A store on its way to a control plane that cannot read its folder: one line of JSON for each file or module, and a
// last line that says it is whole. It is parsed where it arrives, and never written to disk there.
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import * as z from 'zod';
import { Failure } from '../../../resources/failure.ts';
import { LIMITS, mebibytes } from '../../../resources/parse/limits.ts';
import type { Problem } from '../../../resources/parse/problem.ts';
import { failure } from '../../protocol/api/errors.ts';
import { scanOnce } from './load.ts';
import { parseUnit, type Unit, type UnitSource } from './unit.ts';

export interface UploadedStore {
  /** What messages call it. */
  folder: string;
  units: Map<string, Unit>;
}

/** As it is sent, in base64. */
export const UPLOAD_BYTES = 512 * 2 ** 20;
const END = JSON.stringify({ end: true });

/** The folder is read at once, so that one which cannot be read fails here. */
export function packStore(dir: string): Readable {
  const sources: UnitSource[] = [];
  scanOnce(dir, { parse: (source) => (sources.push(source), { path: source.path, resources: [], problems: [] }) });
  return Readable.from(linesOf(sources), { objectMode: false });
}

export async function unpackStore(folder: string, upload: Readable, limit = UPLOAD_BYTES): Promise<UploadedStore> {
  const schema = lineSchema();
  const units = new Map<string, Unit>();
  for await (const line of createInterface({ input: Readable.from(atMost(upload, limit)) })) {
    if (line === END) return { folder, units };
    const source = schema.safeParse(jsonOf(line)).data;
    if (!source || units.has(source.path) || units.size >= LIMITS.storeEntries)
      throw failure('BAD_INPUT', `Line ${units.size + 1} of the upload is not a further file or module of a store.`);
    units.set(source.path, parseUnit(source));
  }
  // What is missing would count as deleted.
  throw new Failure('The upload of the store was cut short.', 'Try again.');
}

function* linesOf(sources: UnitSource[]): Generator<string> {
  const text = (bytes: Uint8Array): string => Buffer.from(bytes).toString('base64');
  for (const source of sources) {
    const line = {
      ...source,
      ...('bytes' in source && { bytes: text(source.bytes) }),
      ...('files' in source && {
        files: [...source.files].map(([path, { bytes, executable }]) => ({ path, bytes: text(bytes), executable })),
      }),
    };
    yield `${JSON.stringify(line)}\n`;
  }
  yield `${END}\n`;
}

function lineSchema(): z.ZodType<UnitSource> {
  const path = z.string().refine((it) => it.split('/').every((name) => name !== '' && name !== '..'));
  const bytes = z.string().transform((text) => Buffer.from(text, 'base64'));
  const problem: z.ZodType<Problem> = z.object({
    file: z.string(),
    line: z.int(),
    column: z.int(),
    message: z.string(),
    fix: z.string(),
  });
  const files = z
    .array(z.object({ path, bytes, executable: z.boolean() }))
    .max(LIMITS.moduleFiles + 1)
    .transform((all) => new Map(all.map(({ path, ...file }) => [path, file])));
  return z.union([
    z.strictObject({ path, bytes }),
    z.strictObject({ path, files, problems: z.array(problem) }),
    z.strictObject({ path, problem }),
  ]);
}

async function* atMost(upload: Readable, limit: number): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of upload as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > limit)
      throw failure(
        'TOO_LARGE',
        `The upload has more than ${mebibytes(limit)}, the limit.`,
        'Keep bulk out of the store.',
      );
    yield chunk;
  }
}

function jsonOf(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
