import { understands } from '../../resources/capability.ts';
import { linkNames } from '../../resources/node-scripts.ts';
import type { MachineFacts } from '../../resources/profile.ts';
import type { Probe } from '../../resources/shapes/probe.ts';

/** `wg` hangs when wireguard-go does. It replaces the shell, so that the timeout ends it. */
const IS_UP = `[ -n "$(ip -o -4 address show dev "$0" up 2>/dev/null)" ] || { echo "the tunnel's link $0 is not up" >&2; exit 1; }
exec wg show "$0" listen-port`;

/** It asks no peer: that another node is away is no reason to restart this one's tunnel. */
export function tunnelHealth(facts: MachineFacts | undefined): Probe | undefined {
  return understands(facts) ? { command: ['sh', '-c', IS_UP, linkNames.overlay] } : undefined;
}
