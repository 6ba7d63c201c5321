// `hub` runs the control plane as a service and takes the requests, `ace` runs the apps, and their users sit at `laptop`.
import { cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { resource } from '../../support/memory-mesh.ts';
import { apps } from '../apps/apps.ts';
import { Browser } from '../apps/browser.ts';
import { importApp, loadImages } from '../apps/deploy.ts';
import { type Lab, type Machine, openLab } from '../lab.ts';
import { Mesh } from '../mesh.ts';
import { User } from './user.ts';

export const PLANE = 'mesh-daemon-control-plane';

/** Each is a disk of its own, which can be filled. */
export const disks = {
  data: '/var/lib/mesh/data',
  host: '/var/lib/mesh/host',
  docker: '/var/lib/docker',
  plane: '/srv/state',
};

export class World {
  lab!: Lab;
  hub!: Machine;
  ace!: Machine;
  laptop!: Machine;
  mesh!: Mesh;
  users: User[] = [];

  async open(topic: string): Promise<void> {
    const lab = (this.lab = await openLab(topic));
    const [hub, ace, laptop] = await Promise.all([
      lab.boot('hub', { runtime: 'podman' }),
      lab.boot('ace', { runtime: 'docker' }),
      lab.boot('laptop', { runtime: 'podman' }),
    ]);
    const mesh = Object.assign(new Mesh(hub, false), { patience: 240 });
    Object.assign(this, { hub, ace, laptop, mesh });
    await Promise.all([this.equip(hub, [disks.plane]), this.equip(ace, [disks.data, disks.host, disks.docker])]);
    await Promise.all([loadImages(ace, apps), mesh.cli('init', '--raise', '--yes')]);
    await mesh.save({
      'ace.yaml': resource('Node', 'ace', { endpoint: ace.address }),
      'laptop.yaml': resource('Node', 'laptop'),
    });
    await Promise.all([mesh.join(ace), mesh.join(laptop)]);
    await mesh.ready();
    for (const app of apps) await importApp(mesh, app, 'ace');
    await mesh.ready();
    const hostOf = ({ name }: { name: string }) => `${name}.hub.internal`;
    await Promise.all(apps.map((app) => app.setUp(new Browser(laptop, `https://${hostOf(app)}`))));
    this.users = apps.map((app) => new User(app, laptop, hostOf(app)));
  }

  async close(): Promise<void> {
    await Promise.all(this.users.map((user) => user.stop()));
    await this.lab?.close();
  }

  /** Gives it disks that outlast a power cut, and Meshwright's processes on it a clock that can be set. */
  private async equip(machine: Machine, folders: string[]) {
    await machine.off();
    for (const folder of folders) {
      mkdirSync(machine.root + folder, { recursive: true });
      await execa('mount', ['-t', 'tmpfs', '-o', 'size=2g,mode=700', 'disk', machine.root + folder]);
    }
    if (folders.includes(disks.docker)) {
      const store = join(machine.root, '../stores/docker');
      rmSync(store, { recursive: true });
      symlinkSync(machine.root + disks.docker, store);
    }
    cpSync(join(import.meta.dirname, '../programs/clock.cjs'), join(machine.root, 'srv/clock.cjs'));
    const preload = 'NODE_OPTIONS=--require=/srv/clock.cjs';
    await Promise.all([
      machine.write('/etc/tmpfiles.d/clock.conf', 'f /run/clock-offset 644 - - - 0\n'),
      machine.write('/usr/local/sbin/mesh', `#!/bin/sh\n${preload} exec /usr/local/bin/mesh "$@"\n`),
      ...['mesh-host', PLANE].map((unit) =>
        machine.write(`/etc/systemd/system/${unit}.service.d/clock.conf`, `[Service]\nEnvironment=${preload}\n`),
      ),
    ]);
    await machine.on();
  }
}
