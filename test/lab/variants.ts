// Machines as people have them. Each combines several oddities, so that few need to be built and booted.
import type { System } from './bases.ts';

export const variants = {
  /** Docker 20.10, ufw, and an SSH server. */
  old: { release: 'bookworm', runtime: 'docker', packages: ['ufw', 'openssh-server'] },
  /** Docker 28 or later, firewalld, and NetworkManager. */
  recent: { runtime: 'docker', newestDocker: true, packages: ['firewalld', 'network-manager'] },
  /** Podman with netavark 1.4. */
  oldPodman: { runtime: 'podman', oldNetavark: true },
} satisfies Record<string, System>;
