import { digestOfBytes } from '../../digest.ts';
import type { ModuleFile } from '../../kinds/index.ts';
import { decode } from '../decode.ts';
import { LIMITS, mebibytes } from '../limits.ts';
import { type Problem, startOf } from '../problem.ts';
import { templateMistake } from './templates.ts';

/** A file of a module, as it was read. */
export interface FolderFile {
  bytes: Uint8Array;
  executable: boolean;
}

/** A file of a module, as nodes get it. */
export interface Content extends ModuleFile {
  /** Where it is, relative to the store. */
  file: string;
  bytes: Uint8Array;
  runnable: boolean;
}

/** Makes a script work however it was saved, and checks a template. All other bytes pass as they are. */
export function contentOf(path: string, file: string, found: FolderFile, problems: Problem[]): Content {
  let { bytes } = found;
  const template = /^(files|config)\/.*\.liquid$/s.test(path);
  const script = /^(\xef\xbb\xbf)?#!|^\xff\xfe#\0!|^\xfe\xff\0#\0!/.test(startOfBytes(bytes));
  if (template) bytes = checkedTemplate(file, bytes, problems);
  if (script) bytes = repaired(file, bytes);
  const runnable = script || startOfBytes(bytes).startsWith('\x7fELF');
  const executable = found.executable || script || (runnable && !/^(files|config|images)\//.test(path));
  return { file, bytes, runnable, executable, size: bytes.length, blob: digestOfBytes(bytes) };
}

function checkedTemplate(file: string, bytes: Uint8Array, problems: Problem[]): Uint8Array {
  if (bytes.length > LIMITS.templateBytes) {
    const message = `this template has ${mebibytes(bytes.length)}, and the limit is ${mebibytes(LIMITS.templateBytes)}`;
    problems.push({ ...startOf(file), message, fix: 'Move the part that never varies into a file without .liquid.' });
    return bytes;
  }
  const text = decode(file, bytes);
  const mistake = typeof text === 'string' ? templateMistake(text) : text;
  if (mistake) problems.push({ ...mistake, file });
  return typeof text === 'string' ? Buffer.from(text) : bytes;
}

/** Only a first line that ends in CRLF shows that all of them were converted: an installer may end in binary. */
function repaired(file: string, bytes: Uint8Array): Uint8Array {
  const decoded = bytes[0] === 0x23 ? undefined : decode(file, bytes);
  const plain =
    typeof decoded === 'string' ? Buffer.from(decoded) : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (plain[plain.indexOf('\n') - 1] !== 0x0d) return plain;
  return Buffer.from(plain.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
}

function startOfBytes(bytes: Uint8Array): string {
  return String.fromCharCode(...bytes.subarray(0, 8));
}
