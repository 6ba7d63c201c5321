import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { Failure } from '../../resources/failure.ts';

export interface Platform {
  /** As `uname -m` says it. */
  arch: string;
  libc: 'glibc' | 'musl';
}

const WHICH = "Name the bin/node of one of Node's own builds.";

/** By the machine field of an ELF header. */
const ARCHITECTURES = new Map([
  [21, 'ppc64le'],
  [22, 's390x'],
  [40, 'armv7l'],
  [62, 'x86_64'],
  [183, 'aarch64'],
  [243, 'riscv64'],
]);

/** What a program was built for. It is read and not run, since it may be for another machine. */
export function platformOf(program: string): Platform {
  if (!existsSync(program)) throw new Failure(`There is no ${program}.`, WHICH);
  const head = Buffer.alloc(16_384);
  const descriptor = openSync(program, 'r');
  try {
    readSync(descriptor, head);
  } finally {
    closeSync(descriptor);
  }
  const machine = head[5] === 2 ? head.readUInt16BE(18) : head.readUInt16LE(18);
  const arch = head.toString('latin1', 0, 4) === '\x7fELF' ? ARCHITECTURES.get(machine) : undefined;
  if (!arch) throw new Failure(`${program} is not a Linux program.`, WHICH);
  return { arch, libc: head.includes('/ld-musl-') ? 'musl' : 'glibc' };
}
