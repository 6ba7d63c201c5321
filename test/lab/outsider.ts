import type { Cable, Segment } from './network.ts';
import { Place } from './place.ts';

/** Only a network namespace: commands are this computer's programs, and see this computer's files. */
export class Outsider extends Place {
  constructor(
    name: string,
    folder: string,
    cable: Cable,
    private readonly cgroup: string,
  ) {
    super(name, folder, cable);
  }

  enter(argv: string[]): string[] {
    const script = 'mkdir -p "$0" && echo $$ >"$0/cgroup.procs" && exec "$@"';
    const network = ['nsenter', `--net=/run/netns/${this.cable.netns}`];
    return ['sh', '-c', script, this.cgroup, ...network, 'unshare', '--fork', ...argv];
  }
}

/** A masquerading router. `address` is its public side. */
export class Nat extends Outsider {
  lan!: Segment;

  /** Its private range, such as 192.168.1.0/24. */
  get range(): string {
    return `${this.lan.prefix}.0/24`;
  }

  /** Opens a port of its public address to a place behind it. */
  async forward(port: number, to: Place, { protocol = 'tcp', toPort = port } = {}): Promise<void> {
    const rule = `iifname eth0 ${protocol} dport ${port} dnat to ${to.address}:${toPort}`;
    await this.run(`nft add rule ip router ports ${rule}`);
  }
}
