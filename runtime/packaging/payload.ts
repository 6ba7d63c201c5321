import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { FolderFile } from '../../resources/parse/module/content.ts';

/** The product's files, by their paths in the npm package. Each is unpacked only when it is read. */
export interface Payload {
  bytes: Buffer;
  paths: string[];
  read(path: string): FolderFile | undefined;
}

type Index = Record<string, [start: number, end: number, executable: boolean]>;

/** The last line of the portable script is this, and then its payload in base64. */
export const PAYLOAD_LINE = '\n//payload ';

/** The length of an index, that index in JSON, and each file deflated. It is only ever read by its own launcher. */
export function pack(files: Map<string, FolderFile>): Buffer {
  const index: Index = {};
  let end = 0;
  const parts = [...files.keys()].sort().map((path) => {
    const { bytes, executable } = files.get(path)!;
    const part = deflateRawSync(bytes);
    index[path] = [end, (end += part.length), executable];
    return part;
  });
  const [length, head] = [Buffer.alloc(4), Buffer.from(JSON.stringify(index))];
  length.writeUInt32BE(head.length);
  return Buffer.concat([length, head, ...parts]);
}

export function unpack(bytes: Buffer): Payload {
  const body = 4 + bytes.readUInt32BE();
  const index = new Map(Object.entries(JSON.parse(bytes.toString('utf8', 4, body)) as Index));
  return {
    bytes,
    paths: [...index.keys()],
    read(path) {
      const entry = index.get(path);
      return entry && { bytes: inflateRawSync(bytes.subarray(body + entry[0], body + entry[1])), executable: entry[2] };
    },
  };
}
