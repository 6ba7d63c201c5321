// The whole product on lab machines, driven only through its commands and its store, as an operator would.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { writeFiles } from '../support/folder.ts';
import type { Lab, Machine } from './lab.ts';
import type { Result, RunOptions, Running } from './place.ts';

/** Path to text. Text that starts with `#!` is executable, and `null` deletes. */
export type Files = Record<string, string | null>;

export interface MeshOptions {
  store?: Files;
  /** Where the control plane runs. By default a new machine, `control`, that is no node. */
  on?: Machine;
  /** With `false`, each controller has a process of its own. */
  packed?: boolean;
}

export const folders = { MESH_STORE: '/srv/store', MESH_STATE: '/srv/state' };
const port = 7443;

export async function startMesh(lab: Lab, { store = {}, on, packed = true }: MeshOptions = {}): Promise<Mesh> {
  const mesh = new Mesh(on ?? (await lab.boot('control')), packed);
  await mesh.save(store);
  await mesh.start();
  return mesh;
}

export class Mesh {
  /** The store as seen from outside the machine. */
  readonly store: string;
  /** How many seconds `ready` and `deleted` wait. */
  patience = 120;
  private plane?: Running;
  private readonly hosts = new Map<Machine, Running | undefined>();

  constructor(
    readonly machine: Machine,
    private readonly packed: boolean,
  ) {
    this.store = join(machine.root, folders.MESH_STORE);
    mkdirSync(this.store, { recursive: true });
  }

  /** Runs `mesh ARGS` beside the control plane. Options such as `{ reject: false }` or `{ input }` may come last. */
  cli(...args: (string | RunOptions)[]): Promise<Result> {
    const options = args.find((arg) => typeof arg !== 'string') ?? {};
    const words = args.filter((arg) => typeof arg === 'string');
    return this.machine.run(['mesh', ...words], { ...options, env: { ...folders, ...options.env } });
  }

  async save(files: Files): Promise<void> {
    writeFiles(this.store, files);
  }

  /** Joins a machine as the Node of its name. With `foreground` no service is installed, and the host is returned. */
  async join(machine: Machine, { foreground = false, node = machine.name } = {}): Promise<Running | undefined> {
    const token = (await this.explained(this.cli('token', 'create', node))).stdout.trim();
    const host = foreground ? machine.spawn(['mesh', 'host', '--token', token]) : undefined;
    this.hosts.set(machine, host);
    if (!host) await this.explained(machine.run(['mesh', 'join', token, '--yes'], { timeout: this.patience * 1000 }));
    return host;
  }

  /** Waits for `KIND/NAME`s, or for everything. A failure says all that is known. */
  async ready(...refs: string[]): Promise<void> {
    await this.wait(refs.length > 0 ? refs : ['--all']);
  }

  async deleted(...refs: string[]): Promise<void> {
    await this.wait([...refs, '--for', 'deleted']);
  }

  /** The resource with its status, or without a name `{ items }`. */
  async get(kind: string, name?: string) {
    return JSON.parse((await this.cli('get', kind, ...(name ? [name] : []), '-o', 'json')).stdout);
  }

  /** Starts the control plane, and waits until its link listens. */
  async start(): Promise<void> {
    const listen = `${this.machine.address}:${port}`;
    const up = ['mesh', 'up', '--store', folders.MESH_STORE, '--state', folders.MESH_STATE, '--listen', listen];
    this.plane = this.machine.spawn(this.packed ? [...up, '--packed'] : up);
    const ended = this.plane.exited.then(() => true);
    const deadline = Date.now() + this.patience * 1000;
    while (!(await this.machine.run(['ss', '-Hltn', `sport = :${port}`])).stdout) {
      if (await Promise.race([ended, pause(200, false)])) throw new Error(`mesh up ended:\n${this.log()}`);
      if (Date.now() > deadline) throw new Error(`mesh up does not listen:\n${this.log()}`);
    }
  }

  async stop(signal?: NodeJS.Signals): Promise<void> {
    await this.plane?.stop(signal);
  }

  /** What the control plane has logged since its last start. */
  log(): string {
    return this.plane?.log() ?? '';
  }

  /** `mesh describe` of the mesh and of `refs`, and the ends of all logs. */
  async report(...refs: string[]): Promise<string> {
    const lenient = { reject: false, timeout: 20_000 };
    const both = ({ stdout, stderr }: Result) => `${stdout}\n${stderr}`.trim();
    const parts: string[] = [];
    for (const words of [[], ...refs.map((ref) => ref.split('/'))]) {
      parts.push(`--- mesh describe ${words.join(' ')}\n${both(await this.cli('describe', ...words, lenient))}`);
    }
    parts.push(`--- the control plane's log\n${tail(this.log())}`);
    for (const [machine, host] of this.hosts) {
      const log = host?.log() ?? both(await machine.run(serviceLog[machine.base], lenient));
      parts.push(`--- the log of ${machine.name}'s host\n${tail(log)}`);
    }
    return parts.join('\n\n');
  }

  private wait(args: string[]) {
    const refs = args.filter((arg) => arg.includes('/'));
    return this.explained(this.cli('wait', ...args, '--timeout', `${this.patience}s`), refs);
  }

  private async explained(running: Promise<Result>, refs: string[] = []): Promise<Result> {
    try {
      return await running;
    } catch (error) {
      throw new Error(`${(error as Error).message}\n\n${await this.report(...refs)}`, { cause: error });
    }
  }
}

const serviceLog = {
  systemd: "journalctl --no-pager --output=cat --lines=30 --unit='mesh*'",
  openrc: 'tail -n 30 /var/log/mesh*.log',
};

function tail(log: string): string {
  return log.trimEnd().split('\n').slice(-30).join('\n');
}
