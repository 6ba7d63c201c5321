// The RPM package format, version 4: a lead, a header of checksums, the main header, and a compressed cpio archive.
import { posix } from 'node:path';
import { digestOfBytes } from '../../resources/digest.ts';
import type { Entry } from './archive.ts';

export interface Rpm {
  name: string;
  version: string;
  summary: string;
  license: string;
  arch: string;
  /** Seconds since 1970. */
  time: number;
  /** Names that must be installed, each with its least version or none. */
  requires: Record<string, string>;
  /** Shell scripts. Their argument is the number of versions that are installed afterwards. */
  afterInstall: string;
  beforeRemoval: string;
  /** With absolute names. */
  files: Entry[];
}

const TYPES = { int16: 3, int32: 4, string: 6, binary: 7, strings: 8, translated: 9 };
type Field = [tag: number, type: keyof typeof TYPES, values: (string | number)[]];

const [GREATER, EQUAL, SHA256] = [4, 8, 8];
/** The tags that say how far each header reaches. */
const [SIGNATURE_REGION, MAIN_REGION] = [62, 63];

export async function rpmFile(rpm: Rpm, gzip: (bytes: Buffer) => Promise<Buffer>): Promise<Buffer> {
  const payload = await gzip(cpio(rpm));
  const main = header(MAIN_REGION, [...packageFields(rpm), ...fileFields(rpm), ...payloadFields(payload)]);
  const signature = header(SIGNATURE_REGION, [
    [273, 'string', [digestOfBytes(main)]],
    [1000, 'int32', [main.length + payload.length]],
  ]);
  const lead = Buffer.alloc(96);
  lead.write('edabeedb0300', 'hex');
  lead.write(`${rpm.name}-${rpm.version}-1`, 10, 65);
  // For Linux, and followed by a signature header.
  lead.write('00010005', 76, 'hex');
  return Buffer.concat([lead, signature, padding(signature.length, 8), main, payload]);
}

function packageFields(rpm: Rpm): Field[] {
  const least = Object.values(rpm.requires);
  return [
    [100, 'strings', ['C']],
    [1000, 'string', [rpm.name]],
    [1001, 'string', [rpm.version]],
    [1002, 'string', ['1']],
    // The summary, and the description.
    [1004, 'translated', [rpm.summary]],
    [1005, 'translated', [rpm.summary]],
    [1006, 'int32', [rpm.time]],
    [1014, 'string', [rpm.license]],
    [1021, 'string', ['linux']],
    [1022, 'string', [rpm.arch]],
    [1024, 'string', [rpm.afterInstall]],
    [1025, 'string', [rpm.beforeRemoval]],
    [1086, 'string', ['/bin/sh']],
    [1087, 'string', ['/bin/sh']],
    // Without a source package's name, it would be taken for one.
    [1044, 'string', [`${rpm.name}-${rpm.version}-1.src.rpm`]],
    // What it provides, and what it requires: names, comparisons and versions.
    [1047, 'strings', [rpm.name]],
    [1112, 'int32', [EQUAL]],
    [1113, 'strings', [`${rpm.version}-1`]],
    [1049, 'strings', Object.keys(rpm.requires)],
    [1048, 'int32', least.map((version) => (version ? GREATER | EQUAL : 0))],
    [1050, 'strings', least],
  ];
}

function fileFields({ files, time }: Rpm): Field[] {
  const each = (tag: number, type: Field[1], value: (file: Entry, index: number) => string | number): Field => [
    tag,
    type,
    files.map(value),
  ];
  const folderOf = ({ name }: Entry): string => `${posix.dirname(name)}/`;
  const folders = [...new Set(files.map(folderOf))];
  return [
    [1009, 'int32', [files.reduce((sum, file) => sum + sizeOf(file), 0)]],
    each(1028, 'int32', sizeOf),
    each(1030, 'int16', modeOf),
    each(1034, 'int32', () => time),
    each(1035, 'strings', ({ bytes }) => (bytes ? digestOfBytes(bytes) : '')),
    [5011, 'int32', [SHA256]],
    // No device numbers, link targets, flags or languages.
    each(1033, 'int16', () => 0),
    each(1036, 'strings', () => ''),
    each(1037, 'int32', () => 0),
    each(1097, 'strings', () => ''),
    // Owner and group, then device and inode, which tell that none is a hard link.
    each(1039, 'strings', () => 'root'),
    each(1040, 'strings', () => 'root'),
    each(1095, 'int32', () => 1),
    each(1096, 'int32', (_, index) => index + 1),
    each(1116, 'int32', (file) => folders.indexOf(folderOf(file))),
    each(1117, 'strings', ({ name }) => posix.basename(name)),
    [1118, 'strings', folders],
  ];
}

function payloadFields(payload: Buffer): Field[] {
  return [
    [1124, 'string', ['cpio']],
    [1125, 'string', ['gzip']],
    [5092, 'strings', [digestOfBytes(payload)]],
    [5093, 'int32', [SHA256]],
  ];
}

function header(region: number, fields: Field[]): Buffer {
  const [index, data]: [Buffer[], Buffer[]] = [[], []];
  let offset = 0;
  for (const [tag, type, values] of fields.toSorted(([a], [b]) => a - b)) {
    const width = type === 'int16' ? 2 : type === 'int32' ? 4 : 1;
    const bytes = width > 1 ? integers(values as number[], width) : Buffer.from(`${values.join('\0')}\0`);
    const gap = padding(offset, width);
    index.push(integers([tag, TYPES[type], offset + gap.length, values.length]));
    data.push(gap, bytes);
    offset += gap.length + bytes.length;
  }
  const count = fields.length + 1;
  return Buffer.concat([
    Buffer.from('8eade80100000000', 'hex'),
    integers([count, offset + 16, region, TYPES.binary, offset, 16]),
    ...index,
    ...data,
    integers([region, TYPES.binary, 2 ** 32 - 16 * count, 16]),
  ]);
}

/** In the "new ASCII" form. */
function cpio({ files, time }: Rpm): Buffer {
  const member = (name: string, inode: number, mode: number, bytes: Uint8Array = Buffer.alloc(0)): Uint8Array[] => {
    const numbers = [inode, mode, 0, 0, 1, time, bytes.length, 0, 0, 0, 0, Buffer.byteLength(name) + 1, 0];
    const head = Buffer.from(`070701${numbers.map((each) => each.toString(16).padStart(8, '0')).join('')}${name}\0`);
    return [head, padding(head.length, 4), bytes, padding(bytes.length, 4)];
  };
  return Buffer.concat([
    ...files.flatMap((file, index) => member(`.${file.name.replace(/\/$/, '')}`, index + 1, modeOf(file), file.bytes)),
    ...member('TRAILER!!!', 0, 0),
  ]);
}

function modeOf({ name, mode = 0o644 }: Entry): number {
  return name.endsWith('/') ? 0o40755 : 0o100000 | mode;
}

function sizeOf({ bytes }: Entry): number {
  return bytes?.length ?? 0;
}

function integers(values: number[], width = 4): Buffer {
  const bytes = Buffer.alloc(values.length * width);
  values.forEach((value, index) => bytes.writeUIntBE(value, index * width, width));
  return bytes;
}

function padding(length: number, unit: number): Buffer {
  return Buffer.alloc((unit - (length % unit)) % unit);
}
