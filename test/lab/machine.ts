import { ok } from 'node:assert';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, constants, existsSync, openSync, readFileSync, rmSync } from 'node:fs';
import { copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { eventually } from '../support/eventually.ts';
import { power } from './computer.ts';
import type { Disk } from './disk.ts';
import { image, type ImageName } from './images.ts';
import type { Cable } from './network.ts';
import { Place } from './place.ts';
import { tool, type ToolName } from './tools.ts';

export class Machine extends Place {
  /** Its disk as seen from outside, on or off. An absolute symlink in it points outside: prefer `read` and `write`. */
  readonly root: string;
  readonly base: 'systemd' | 'openrc';
  readonly runtime: 'docker' | 'podman' | 'none';
  private powered = false;

  constructor(
    name: string,
    folder: string,
    cable: Cable,
    private readonly cgroup: string,
    readonly disk: Disk,
  ) {
    super(name, folder, cable);
    this.root = join(folder, 'root');
    this.base = disk.base ?? 'systemd';
    this.runtime = disk.runtime ?? 'none';
  }

  /** Makes the folders above it too. Text that starts with `#!` is executable, unless a mode is given. */
  async write(path: string, content: string | Uint8Array, { mode = '' } = {}): Promise<void> {
    mode ||= typeof content === 'string' && content.startsWith('#!') ? '755' : '';
    const script = 'mkdir -p "$(dirname "$1")" && cat >"$1" && if [ -n "$2" ]; then chmod "$2" "$1"; fi';
    await this.onDisk(['sh', '-c', script, 'write', path, mode], content);
  }

  /** The exact text, with its last newline. */
  read(path: string): Promise<string> {
    return this.onDisk(['cat', path], '');
  }

  /** Loads a lab image into the runtime as docker.io/library/NAME, at its usual tags and at any given. */
  async loadImage(name: ImageName, ...tags: string[]): Promise<void> {
    const { archive, tag } = await image(name);
    const runtime = (await this.run('command -v docker || command -v podman || echo docker')).stdout;
    const [program, ...args] = this.enter(['env', '-i', 'PATH=/usr/sbin:/usr/bin', runtime, 'load', '--quiet']);
    await execa(program!, args, { inputFile: archive });
    for (const other of tags) await this.run([runtime, 'tag', tag, other]);
  }

  /** Puts a tool's programs in /usr/local/bin, ahead of Debian's on PATH, or in `folder`. */
  async addTool(name: ToolName, folder = '/usr/local/bin'): Promise<void> {
    for (const program of await tool(name)) await this.copy(program, join(folder, program.split('/').at(-1)!));
  }

  /** Copies a file of this computer in, with its mode. */
  async copy(source: string, path: string): Promise<void> {
    const landing = `/.lab-${randomUUID()}`;
    await copyFile(source, join(this.root, landing), constants.COPYFILE_FICLONE);
    await this.onDisk(['sh', '-c', 'mkdir -p "$(dirname "$2")" && mv -f "$1" "$2"', 'copy', landing, path], '');
  }

  /** Boots it, and waits until its services have started. */
  async on(): Promise<void> {
    if (this.powered) return;
    await this.cable.plug();
    this.powered = true;
    const path = join(this.folder, 'console.log');
    const log = openSync(path, 'a');
    const args = [power, 'on', this.folder, this.cgroup, this.cable.netns];
    spawn('bash', args, { stdio: ['ignore', log, log], detached: true }).unref();
    closeSync(log);
    try {
      await eventually(() => this.run(booted[this.base], { timeout: 90_000 }), { timeout: 90_000, interval: 200 });
    } catch (cause) {
      throw new Error(`${this.name} did not boot. Its console:\n${readFileSync(path, 'utf8')}`, { cause });
    }
  }

  /** Cuts the power. The disk stays, and so does the page cache: this proves nothing about syncing. */
  async off(): Promise<void> {
    if (!this.powered) return;
    this.powered = false;
    rmSync(join(this.folder, 'pid'), { force: true });
    // First, or the kernel would say goodbye on every connection.
    await this.cable.unplug();
    await execa('bash', [power, 'off', this.cgroup]);
  }

  /** Has its init power it off, and waits for that. */
  async shutDown(): Promise<void> {
    const init = readFileSync(join(this.folder, 'pid'), 'utf8').trim();
    await this.run(this.base === 'systemd' ? 'systemctl --no-block poweroff' : 'poweroff', { reject: false });
    await eventually(() => ok(!existsSync(`/proc/${init}/root/etc`), `${this.name} is still on`), {
      timeout: 180_000,
      interval: 200,
    });
    await this.off();
  }

  async remove(): Promise<void> {
    await this.off();
    await execa('umount', ['--lazy', this.root]);
    await rm(this.folder, { recursive: true, force: true });
  }

  enter(argv: string[]): string[] {
    return ['bash', power, 'enter', this.folder, this.cgroup, ...argv];
  }

  private async onDisk(argv: string[], input: string | Uint8Array): Promise<string> {
    const inside = ['/usr/bin/env', 'PATH=/usr/bin', ...argv];
    const [program, ...args] = this.powered ? this.enter(inside) : ['chroot', this.root, ...inside];
    return (await execa(program!, args, { input, stripFinalNewline: false })).stdout;
  }
}

const booted = {
  systemd: 'test -S /run/systemd/private && systemctl is-system-running --wait | grep -qx -e running -e degraded',
  openrc: 'test "$(rc-status --runlevel)" = default && test ! -e /run/openrc/rc.starting',
};
