import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa, execaSync } from 'execa';
import { layersOf } from './bases.ts';
import { cgroupOf, clearDeadLabs, clearing, identityOf, installPrograms, labs } from './computer.ts';
import { type Disk, makeDisk } from './disk.ts';
import { Machine } from './machine.ts';
import { Cable, makeRouter, makeSwitch, type Segment } from './network.ts';
import { Nat, Outsider } from './outsider.ts';

export type { Machine, Nat, Outsider };

export interface BootOptions extends Disk {
  behind?: Nat;
}

const opened: string[] = [];

// Closed labs too: a boot that was still under way may have added to one since.
process.on('exit', () => opened.forEach((name) => execaSync(...clearing(name), { reject: false })));

/** An empty lab with a switch of its own. It ends with this process, unless it is to be kept, under `topic` itself. */
export async function openLab(topic: string, { keep = false } = {}): Promise<Lab> {
  checkName(topic);
  await installPrograms();
  await clearDeadLabs();
  const name = keep ? topic : `${topic}-${opened.length + 1}@${identityOf(process.pid)}`;
  mkdirSync(join(labs, name));
  if (!keep) opened.push(name);
  return new Lab(name, await makeSwitch(`${name}._switch`));
}

export class Lab {
  readonly folder: string;
  private places = 0;
  private nats = 0;

  constructor(
    readonly name: string,
    private readonly internet: Segment,
  ) {
    this.folder = join(labs, name);
  }

  /** By default Debian with systemd and no runtime. Addresses count up from .11, in the order of the calls. */
  async boot(name: string, { behind, ...disk }: BootOptions = {}): Promise<Machine> {
    const { folder, cable, cgroup } = this.reserve(name, behind);
    await makeDisk(folder, name, await layersOf(disk), disk);
    const machine = new Machine(name, folder, cable, cgroup, disk);
    await machine.on();
    return machine;
  }

  /** The first has 192.168.1.0/24 behind it, the second 192.168.2.0/24. */
  async nat(name: string): Promise<Nat> {
    const { folder, cable, cgroup } = this.reserve(name);
    const nat = new Nat(name, folder, cable, cgroup);
    const number = ++this.nats;
    await cable.plug();
    nat.lan = await makeRouter(cable.netns, number);
    return nat;
  }

  async outsider(name: string, { behind }: { behind?: Nat } = {}): Promise<Outsider> {
    const { folder, cable, cgroup } = this.reserve(name, behind);
    await cable.plug();
    return new Outsider(name, folder, cable, cgroup);
  }

  async close(): Promise<void> {
    await execa(...clearing(this.name));
  }

  private reserve(name: string, behind?: Nat) {
    checkName(name);
    const folder = join(this.folder, 'machines', name);
    if (existsSync(folder)) throw new Error(`This lab already has a ${name}.`);
    if (this.places === 244) throw new Error('This lab has run out of addresses.');
    mkdirSync(folder, { recursive: true });
    const cable = new Cable(`${this.name}.${name}`, behind?.lan ?? this.internet, 10 + ++this.places);
    return { folder, cable, cgroup: join(cgroupOf(this.name), name) };
  }
}

function checkName(name: string) {
  if (!/^[a-z0-9][a-z0-9-]*$/.test(name)) throw new Error(`"${name}" is not a name: use a-z, 0-9 and hyphens.`);
}
