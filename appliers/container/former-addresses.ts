import { readFileSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { run } from '../program.ts';
import { complaint } from '../setback.ts';
import { fixedAddresses, type Fleet } from './fleet.ts';
import type { Container } from './inspect.ts';
import { label } from './runtime.ts';

interface Former {
  network: string;
  address: string;
  /** When its container stopped. */
  until: number;
  /** The run of the container that answers at it now. */
  takenBy?: string;
}

/** Takes pairs of the container's own address and one to add. Setting the link's address makes the kernel announce both. */
const ADD = `set -e
while [ $# -gt 0 ]; do
  link=$(ip -o -4 addr show | awk -v own="$1/" 'index($4, own) == 1 { print $2; exit }')
  ip addr replace "$2/32" dev "$link"
  echo 1 > "/proc/sys/net/ipv4/conf/$link/arp_notify"
  ip link set dev "$link" address "$(ip -o link show dev "$link" | sed 's|.*link/ether \\([^ ]*\\).*|\\1|')"
  shift 2
done`;

/**
 * Many programs look a name up once, as nginx does. A container that was replaced side by side had another address than
 * its successor has, so the successor answers at that one too, for as long as a container that may know it runs.
 */
export class FormerAddresses {
  private readonly byRole: Map<string, Former[]>;

  constructor(private readonly file: string) {
    this.byRole = new Map(saved(file));
  }

  /** Whether a container answers at it besides its own. */
  isTaken(address: string): boolean {
    return [...this.byRole.values()].flat().some((former) => former.takenBy && former.address === address);
  }

  /** Call it when a container has stopped for good. Says whether a successor has anything to take over. */
  leave(fleet: Fleet, container: Container): boolean {
    const role = container.labels[label.role] ?? '';
    const own = Object.entries(fixedAddresses(container)).map(([network, address]) => ({
      network,
      address,
      until: Date.now(),
    }));
    const all = [
      ...(this.byRole.get(role) ?? []).filter((it) => !own.some(({ address }) => address === it.address)),
      ...own,
    ];
    const kept = [...new Set(all.map(({ network }) => network))].flatMap((network) => {
      const here = all.filter((it) => it.network === network);
      const peers = fleet.leases.holders(network).filter((name) => fleet.roles.get(name) !== role);
      // Those that answered when a peer started, and the last few for one that looks up when it first needs to.
      const first = peers.map((name) => here.findIndex(({ until }) => until > (fleet.lives.get(name)?.startedAt ?? 0)));
      const isKnown = (at: number): boolean =>
        first.some((it) => it >= 0 && at >= it && (at <= it + 1 || at >= here.length - 4));
      return here.filter((_, at) => isKnown(at)).map((it) => ({ ...it, takenBy: undefined }));
    });
    if (kept.length === 0 && !this.byRole.delete(role)) return false;
    if (kept.length > 0) this.byRole.set(role, kept);
    this.save();
    return kept.length > 0;
  }

  /** Gives a running container its predecessors' addresses, which it loses whenever it restarts. */
  async takeOver(fleet: Fleet, container: Container, leaving?: string): Promise<void> {
    const formers = this.byRole.get(container.labels[label.role] ?? '') ?? [];
    const thisRun = `${container.id} ${container.startedAt}`;
    const isFree = ({ network, address, takenBy }: Former): boolean =>
      !!container.addresses[network] &&
      [undefined, leaving].includes(fleet.leases.holderOf(address)) &&
      takenBy !== thisRun &&
      ![...fleet.lives.values()].some(({ id }) => id !== container.id && takenBy?.startsWith(id));
    const due = container.status === 'running' ? formers.filter(isFree) : [];
    if (due.length === 0) return;
    for (const former of due) former.takenBy = thisRun;
    this.save();
    const pairs = due.flatMap(({ network, address }) => [container.addresses[network]!, address]);
    const ran = await run(['nsenter', '-t', String(container.pid), '-n', 'sh', '-c', ADD, 'add', ...pairs]);
    if (ran.code === 0) return;
    for (const former of due) former.takenBy = undefined;
    fleet.machine.log('warn', "cannot answer at a predecessor's address", {
      container: container.name,
      cause: complaint(ran),
    });
  }

  /** Neither synced nor needed: after a reboot every container looks its names up anew. */
  private save(): void {
    try {
      writeFileSync(this.file, JSON.stringify({ format: 1, roles: [...this.byRole] }));
    } catch {
      // A full disk must not keep a container from being removed.
    }
  }
}

function saved(file: string): [string, Former[]][] {
  try {
    const { format, roles } = JSON.parse(readFileSync(file, 'utf8')) as { format: number; roles: [string, Former[]][] };
    const booted = Date.now() - uptime() * 1000;
    return format === 1 ? roles.filter(([, formers]) => formers.some(({ until }) => until > booted)) : [];
  } catch {
    return [];
  }
}
