// A kernel without a cgroup controller cannot enforce its limit. Docker then drops it or refuses, and Podman fails.
import { existsSync, readFileSync } from 'node:fs';
import type { Limit } from '../../resources/profile.ts';

const CGROUPS = '/sys/fs/cgroup';

/** By limit: its controller under cgroup v2, and a file that shows it under v1. */
const controllers: Record<Limit, [unified: string, legacy: string]> = {
  memory: ['memory', 'memory/memory.limit_in_bytes'],
  cpus: ['cpu', 'cpu/cpu.cfs_quota_us'],
  cpuset: ['cpuset', 'cpuset/tasks'],
  pids: ['pids', 'pids/tasks'],
};

const options: Record<Limit, RegExp> = {
  memory: /^--(memory(-\w+)?|oom-kill-disable)=/,
  cpus: /^--cpu(s|-shares)=/,
  cpuset: /^--cpuset-cpus=/,
  pids: /^--pids-limit=/,
};

export function unenforcedLimits(folder = CGROUPS): Limit[] {
  const limits = Object.keys(controllers) as Limit[];
  if (existsSync(`${folder}/cgroup.controllers`)) {
    const present = readFileSync(`${folder}/cgroup.controllers`, 'utf8').split(/\s+/);
    return limits.filter((limit) => !present.includes(controllers[limit][0]));
  }
  // OpenRC mounts them only when the runtime's service starts.
  if (!existsSync(`${folder}/devices`)) return [];
  return limits.filter((limit) => !existsSync(`${folder}/${controllers[limit][1]}`));
}

export const UNENFORCED_LABEL = 'mesh.unenforced';

/** A container's options without the limits that cannot be enforced, which a label names instead. */
export function enforceable(unenforced: Limit[] = [], words: string[]): string[] {
  const dropped = unenforced.filter((limit) => words.some((word) => options[limit].test(word)));
  if (dropped.length === 0) return words;
  const kept = words.filter((word) => !dropped.some((limit) => options[limit].test(word)));
  return [...kept, `--label=${UNENFORCED_LABEL}=${dropped.join()}`];
}

/** It was made without a limit that the machine has since become able to enforce. */
export function lacksLimit(labels: Record<string, string | undefined>, folder = CGROUPS): boolean {
  const dropped = (labels[UNENFORCED_LABEL]?.split(',') ?? []) as Limit[];
  return dropped.some((limit) => !unenforcedLimits(folder).includes(limit));
}
