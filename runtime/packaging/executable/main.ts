// The launcher: all that the executable and the portable script run by themselves. It loads each bundle from the
// payload when that is first required, so a process holds no more than it would from the npm package.
import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { getRawAsset, isSea } from 'node:sea';
import { compileFunction } from 'node:vm';
import { type Carried, CARRIED, CHILD, LEAN_OPTIONS } from '../carried.ts';
import { PAYLOAD_LINE, unpack } from '../payload.ts';

interface Loaded {
  exports: unknown;
}

const native = isSea();
const file = native ? process.execPath : __filename;
const self: Carried = { file, native, payload: unpack(native ? ownAsset() : ownLastLine()) };
const loaded = new Map<string, Loaded>();

Object.assign(globalThis, { [CARRIED]: self });
if (process.env.NODE_OPTIONS === LEAN_OPTIONS) delete process.env.NODE_OPTIONS;
const isChild = process.argv[2] === CHILD;
if (isChild) process.argv.splice(2, 1);
load(isChild ? './child.cjs' : './cli.cjs');

function load(name: string): unknown {
  if (isBuiltin(name)) return process.getBuiltinModule(name);
  const known = loaded.get(name);
  if (known) return known.exports;
  const path = `dist/${name.slice('./'.length)}`;
  const source = name.startsWith('./') ? self.payload.read(path)?.bytes.toString() : undefined;
  if (source === undefined)
    throw Object.assign(new Error(`Cannot find module '${name}'`), { code: 'MODULE_NOT_FOUND' });
  const bundle: Loaded = { exports: {} };
  if (loaded.size === 0) Object.assign(load, { main: bundle });
  loaded.set(name, bundle);
  const filename = `${file}/${path}`;
  const body = compileFunction(source, ['exports', 'require', 'module', '__filename', '__dirname'], { filename });
  body.call(bundle.exports, bundle.exports, load, bundle, filename, `${file}/dist`);
  return bundle.exports;
}

function ownAsset(): Buffer {
  return Buffer.from(getRawAsset('payload') as ArrayBuffer);
}

function ownLastLine(): Buffer {
  const script = readFileSync(file);
  return Buffer.from(script.toString('latin1', script.lastIndexOf(PAYLOAD_LINE) + PAYLOAD_LINE.length), 'base64');
}
