import { hostPaths } from '../resources/paths.ts';
import { textOrNone } from './profile/proc.ts';
import { run } from './program.ts';

export type SelinuxMode = 'enforcing' | 'permissive';

/** Undefined where SELinux is off. A permissive machine gets its labels too, since it may be switched at any time. */
export function selinuxMode(root = ''): SelinuxMode | undefined {
  const flag = textOrNone(`${root}/sys/fs/selinux/enforce`).trim();
  return flag === '' ? undefined : flag === '1' ? 'enforcing' : 'permissive';
}

/** Whether the path is in the mesh's own folder, where the labels are ours to choose. */
export function isOwnPath(path: string): boolean {
  return path.startsWith(`${hostPaths.home}/`);
}

/**
 * A file that was renamed into place has its folder's label, where the policy may want another, as for /etc/resolv.conf.
 * Our own folders keep the labels that the container runtime gave them.
 */
export async function restoreLabel(root: string, path: string): Promise<void> {
  if (!selinuxMode(root) || isOwnPath(path.slice(root.length))) return;
  // The file is in place either way, and a machine may lack the program.
  await run(['restorecon', '-i', path]);
}
