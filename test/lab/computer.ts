// The computer that the lab runs on: what it must have, and what earlier runs left on it.
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { home } from './cache.ts';

export const power = join(import.meta.dirname, 'power.sh');
export const labs = join(home, 'labs');

const programs = {
  mmdebstrap: 'mmdebstrap',
  ip: 'iproute2',
  nft: 'nftables',
  sysctl: 'procps',
  curl: 'curl',
  zstd: 'zstd',
};

/** Why no lab can run here, if so. */
export function obstacle(): string | undefined {
  if (process.getuid?.() !== 0) return 'The lab needs root, for namespaces and mounts. Run it again with sudo.';
  if (!cgroupRoot()) return 'The lab needs a mounted cgroup2 file system (Linux 5.14 or later).';
  return undefined;
}

export async function installPrograms(): Promise<void> {
  const reason = obstacle();
  if (reason) throw new Error(reason);
  mkdirSync(labs, { recursive: true });
  const missing = Object.entries(programs).flatMap(([program, name]) => (onPath(program) ? [] : [name]));
  if (missing.length === 0) return;
  if (!onPath('apt-get')) throw new Error(`The lab needs these packages: ${missing.join(', ')}. Install them first.`);
  const install = `apt-get -q update; apt-get -qy -o DPkg::Lock::Timeout=300 --no-install-recommends install "$@"`;
  await execa('flock', [join(home, 'apt.lock'), 'sh', '-c', install, 'sh', ...missing], {
    stdin: 'ignore',
    env: { DEBIAN_FRONTEND: 'noninteractive' },
  });
}

export function onPath(program: string): boolean {
  return (process.env.PATH ?? '').split(':').some((folder) => existsSync(join(folder, program)));
}

export function cgroupOf(lab: string): string {
  return join(cgroupRoot()!, 'meshwright-lab', lab);
}

/** Names a process for good: a process id alone comes round again. */
export function identityOf(pid: number): string | undefined {
  try {
    const [state, ...fields] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ');
    return state === 'Z' ? undefined : `${pid}-${fields[18]}`;
  } catch {
    return undefined;
  }
}

/** The command that removes a lab. Several runs may find the same dead lab at once, hence the lock. */
export function clearing(lab: string): [string, string[]] {
  return ['flock', [join(home, 'clear.lock'), 'bash', power, 'clear', join(labs, lab), cgroupOf(lab)]];
}

/** A lab's name ends in its owner's identity, unless it is meant to outlive its owner. */
export async function clearDeadLabs(): Promise<void> {
  for (const lab of readdirSync(labs)) {
    const [, owner, pid] = /@((\d+)-\d+)$/.exec(lab) ?? [];
    if (owner && identityOf(Number(pid)) !== owner) await execa(...clearing(lab));
  }
}

function cgroupRoot(): string | undefined {
  return /^\S+ (\S+) cgroup2 /m.exec(readFileSync('/proc/self/mounts', 'utf8'))?.[1];
}
