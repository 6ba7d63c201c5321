// A starter mesh with something to lose: `keeper` has data and a generated secret, and no fault may disturb it.
// `edited` and `banner` are what the operator changes meanwhile. The node `ace` is a machine, and `bee` a partial host.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { eventually } from '../../support/eventually.ts';
import { resource } from '../../support/memory-mesh.ts';
import { assigned, moduleOf, script } from '../../support/modules.ts';
import { openLab } from '../lab.ts';
import { Mesh } from '../mesh.ts';

export const hostState = '/var/lib/mesh/host';
export const planeState = '/srv/state';
export const lenient = { reject: false };

const server = {
  image: 'busybox:1',
  init: true,
  command: ['sh', '-c', 'echo "$EDITION $KEY" >>/data/starts && exec httpd -f -h /data'],
  data: { files: { path: '/data' } },
  health: { tcp: 80 },
};
const env = { EDITION: '0', KEY: { generate: { bytes: 16 } } };

const store = {
  'bee.yaml': resource('Node', 'bee'),
  ...moduleOf(
    'keeper',
    {
      env: { ...env, TOKEN: { secret: 'token' } },
      containers: { app: server },
      endpoints: { web: { container: 'app', port: 80, route: 'keeper' } },
      provides: { shelf: {} },
      jobs: { yearly: { schedule: '0 0 1 1 *' } },
    },
    {
      'migrations/001-first': script('echo migrated >>/srv/migrations'),
      'provisioner/grant': script(),
      'provisioner/revoke': script(),
      'jobs/yearly': script('echo ran >>/srv/yearly'),
      'files/etc/keeper/large': 'a line of a file that is stored by its digest\n'.repeat(2000),
    },
  ),
  ...assigned('keeper'),
  ...moduleOf('edited', { env, containers: { app: server }, requires: { shelf: { env: { PASSWORD: 'password' } } } }),
  ...assigned('edited'),
  ...moduleOf('banner', { env }, { 'files/etc/banner.liquid': '{{ env.EDITION }}' }),
  ...assigned('banner', { nodes: 'all' }),
};

export class WitnessedMesh {
  edition = 0;

  async open() {
    this.lab = await openLab('faults');
    const [control, ace] = await Promise.all([this.lab.boot('control'), this.lab.boot('ace', { runtime: 'docker' })]);
    const mesh = new Mesh(control, false);
    Object.assign(this, { control, ace, mesh });
    const preload = 'NODE_OPTIONS=--require=/srv/clock.cjs';
    await Promise.all([
      ace.loadImage('busybox'),
      ace.write('/etc/systemd/system/mesh-host.service.d/clock.conf', `[Service]\nEnvironment=${preload}\n`),
      control.write('/usr/local/sbin/mesh', script(`${preload} exec /usr/local/bin/mesh "$@"`)),
      ...this.sides.map(async ([machine, folder]) => {
        await machine.copy(join(import.meta.dirname, '../programs/clock.cjs'), '/srv/clock.cjs');
        await machine.run(
          `echo 0 >/run/clock-offset && mkdir -p ${folder} && mount -t tmpfs -o size=32m,mode=700 small ${folder}`,
        );
      }),
    ]);
    await mesh.cli('init');
    await mesh.cli('secret', 'set', 'token', { input: 'an operator wrote this' });
    await mesh.save({ ...store, 'ace.yaml': resource('Node', 'ace', { endpoint: ace.address }, { hub: 'true' }) });
    await mesh.start();
    await mesh.join(ace);
    this.startBee('--token', (await mesh.cli('token', 'create', 'bee')).stdout);
    await mesh.ready();
    this.standing = await this.witnesses();
    expect(this.standing.starts).to.match(/^0 [0-9a-f]{32}$/);
    expect(this.standing).to.include({ migrations: 'migrated' });
  }

  /** Each side's machine and state folder. Until `unmount`, that is a small disk of its own. */
  get sides() {
    return [
      [this.control, planeState],
      [this.ace, hostState],
    ];
  }

  async unmount() {
    await this.stopped(() =>
      Promise.all(
        this.sides.map(([machine, it]) =>
          machine.run(`cp -a ${it} ${it}.moved && umount -l ${it} && mv -T ${it}.moved ${it}`),
        ),
      ),
    );
  }

  startBee(...more) {
    this.bee = this.control.spawn(['/usr/local/bin/mesh', 'host', '--root', '/srv/bee', ...more]);
  }

  /** Does `work` while neither the control plane nor the host of `ace` runs. */
  async stopped(work) {
    await Promise.all([this.mesh.stop(), this.ace.run('systemctl stop mesh-host')]);
    try {
      await work();
    } finally {
      await this.mesh.start();
      await this.ace.run('systemctl start mesh-host');
    }
  }

  /** The next edition of the file on both nodes, and with `container` of the container too. */
  async edit({ container = false } = {}) {
    const env = { EDITION: String(++this.edition) };
    await this.mesh.save({
      ...assigned('banner', { nodes: 'all', env }),
      ...(container && assigned('edited', { env })),
    });
  }

  banner() {
    return Number(readFileSync(join(this.ace.root, '/etc/banner'), 'utf8'));
  }

  async processes() {
    return JSON.parse((await this.mesh.cli('ps', '-o', 'json')).stdout);
  }

  allRunning() {
    return this.soon(async () => {
      const processes = await this.processes();
      expect(processes.filter(({ state }) => state !== 'running')).to.deep.equal([]);
      return processes;
    });
  }

  /** Waits until `mesh describe` says so. */
  async says(pattern, ...words) {
    await this.soon(async () => {
      const { stdout, stderr } = await this.mesh.cli('describe', ...words, lenient);
      expect(`${stdout} ${stderr}`.replace(/\s+/g, ' ')).to.match(pattern, stdout + stderr);
    });
  }

  soon(attempt) {
    return eventually(attempt, { timeout: 90_000, interval: 250 });
  }

  /** All that must be the same after a fault as before it. */
  async witnesses() {
    const probes = {
      container:
        "docker inspect -f '{{.Id}} {{.State.StartedAt}} {{.State.Running}}' $(docker ps -aqf name=mesh_keeper)",
      starts: 'cat /var/lib/mesh/data/keeper/files/starts',
      editedKeys: "cut -d' ' -f2 /var/lib/mesh/data/edited/files/starts | sort -u",
      password:
        "docker inspect -f '{{json .Config.Env}}' $(docker ps -aqf name=mesh_edited) | grep -o 'PASSWORD=[0-9a-f]*'",
      migrations: 'cat /srv/migrations',
      file: 'stat -c "%i %y" /etc/keeper/large',
      services:
        "systemctl show -p Id -p InvocationID docker $(ls /etc/systemd/system | grep '^mesh-.*service$' | grep -v host)",
    };
    const line = Object.values(probes).map((probe) => `{ ${probe}; } 2>&1; echo ---`);
    const answers = (await this.ace.run(line.join('\n'))).stdout.split('---');
    return Object.fromEntries(Object.keys(probes).map((name, at) => [name, answers[at].trim()]));
  }

  async undisturbed() {
    expect(await this.witnesses()).to.deep.equal(this.standing);
  }

  /** The last edit has arrived everywhere, all is ready, and the witnesses saw nothing. */
  async recovered(what = '--all') {
    await this.soon(() => this.mesh.cli('wait', what, '--timeout', '20s')).catch(async (error) => {
      throw new Error(`${error.message}\n${await this.mesh.report()}`);
    });
    expect(this.banner()).to.equal(this.edition);
    expect(Number(await this.control.read('/srv/bee/etc/banner'))).to.equal(this.edition);
    await this.undisturbed();
  }
}
